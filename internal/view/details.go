package view

import (
	"net/http"
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/task"
)

// Details is all that is known of one item.
type Details struct {
	Item
	Request queue.Request // if it is one
	Task    task.Task     // if it is a command, or a run of a job
	Body    queue.Body
	History []queue.Attempt

	revealed *Details
}

// Masked hides the secrets in details that were filled from the records, also where answers quote them.
func Masked(stored Details) Details {
	d := stored
	stored.Item = stored.Item.Revealed()
	d.revealed = &stored

	scrub := stored.scrubber()
	d.History = slices.Clone(d.History)
	for i, attempt := range d.History {
		d.History[i].Output = []byte(scrub(attempt.Secrets.Scrub(string(attempt.Output))))
		d.History[i].Secrets = nil
	}
	d.Task = d.Task.Masked()
	d.Request.URL, d.Request.Header = d.URL, secret.MaskHeader(d.Request.Header, d.Request.Key)
	return d
}

func (d Details) scrubber() func(string) string {
	if d.Task.Action != nil {
		return d.Task.Scrub
	}
	return d.Request.Secrets().Scrub
}

// Revealed returns the details with their secrets.
func (d Details) Revealed() Details {
	if d.revealed == nil {
		return d
	}
	return *d.revealed
}

// MaskBody hides the request's secrets in a body, and the values that have a secret's name.
func (d Details) MaskBody(body string) string { return d.Revealed().Request.Secrets().MaskBody(body) }

// IsConflict reports whether a folder's upload has failed because the server has another file of its name:
// either it showed that file, or it heeded the guard header.
func (d Details) IsConflict() bool {
	guarded := d.Request.Header.Get(queue.GuardHeader) == "*"
	if d.Job == "" || d.Reason != queue.Rejected || !guarded || len(d.History) == 0 {
		return false
	}
	status := d.History[len(d.History)-1].Status
	return status/100 == 2 || status == http.StatusPreconditionFailed
}
