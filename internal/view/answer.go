package view

import (
	"net/http"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
)

// Answer is the last answer to an item.
type Answer struct {
	queue.Answer
	revealed queue.Answer
}

// NewAnswer hides an answer's cookies and tokens, and the secrets of its item where it quotes them.
func NewAnswer(stored queue.Answer, of Details) Answer {
	a, scrub := Answer{stored, stored}, of.Revealed().scrubber()
	a.Body, a.Header = []byte(scrub(string(a.Body))), http.Header{}
	for name, values := range stored.Header {
		for _, value := range values {
			a.Header[name] = append(a.Header[name], scrub(secret.MaskAnswerHeader(name, value)))
		}
	}
	return a
}

// Revealed returns the answer with its secrets.
func (a Answer) Revealed() Answer { return Answer{a.revealed, a.revealed} }

// Event says that an item has become done, failed, paused or cancelled.
type Event struct {
	Cursor queue.Cursor
	Item   Item // with the state that it came to then
}
