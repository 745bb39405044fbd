package wire

import (
	"github.com/outbox/outbox/internal/notice"
	"github.com/outbox/outbox/internal/queue"
)

// NoticeEvent is what has happened to a notice.
type NoticeEvent string

// The events of a notice.
const (
	Shown     NoticeEvent = "shown"
	Withdrawn NoticeEvent = "withdrawn"
)

// Notice is what the notice command reads.
type Notice struct {
	Event   NoticeEvent   `json:"event"`
	ID      string        `json:"id"`
	Topic   notice.Topic  `json:"topic"`
	Title   string        `json:"title"`
	Body    string        `json:"body"`
	Count   *int          `json:"count"`
	Item    *queue.ID     `json:"item"`
	Job     *string       `json:"job"`
	Backend *queue.Origin `json:"backend"`
}

// NewNotice describes an event of a notice.
func NewNotice(event NoticeEvent, n notice.Notice) Notice {
	return Notice{
		Event: event, ID: string(n.Subject.Topic) + "/" + n.Subject.Name, Topic: n.Subject.Topic,
		Title: n.Title, Body: n.Body,
		Count: orNull(n.Count), Item: orNull(n.Details.Item), Job: orNull(n.Job), Backend: orNull(n.Origin),
	}
}
