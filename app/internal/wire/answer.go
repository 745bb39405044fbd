package wire

import (
	"bytes"
	"encoding/json"
	"net/http"
	"unicode/utf8"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

// Answer is the last answer to a request. It has one of the two bodies.
type Answer struct {
	Status     int         `json:"status"`
	Headers    http.Header `json:"headers"`
	Body       *string     `json:"body,omitempty"`
	BodyBase64 []byte      `json:"body_base64,omitempty"`
	Truncated  bool        `json:"truncated"`
}

// NewAnswer converts an answer.
func NewAnswer(a view.Answer) Answer {
	converted := Answer{Status: a.Status, Headers: a.Header, Truncated: a.Truncated}
	if utf8.Valid(a.Body) {
		converted.Body = new(string(a.Body))
	} else {
		converted.BodyBase64 = a.Body
	}
	return converted
}

// Event says that an item has come to the state that is its type.
type Event struct {
	Cursor queue.Cursor `json:"cursor"`
	Type   queue.State  `json:"type"`
	Item   Item         `json:"item"`
}

// EncodeEvent writes an event as JSON on one line.
func EncodeEvent(e view.Event) []byte {
	indented, _ := Encode(Event{e.Cursor, e.Item.State, NewItem(e.Item)}, "") // it holds nothing that could fail
	var line bytes.Buffer
	_ = json.Compact(&line, indented)
	return line.Bytes()
}
