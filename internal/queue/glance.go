package queue

import (
	"cmp"

	"github.com/outbox/outbox/internal/text"
)

// Name is what to call the item where passers-by may read it: in a notice or a menu.
// Unlike [Item.Title] it holds no part of a path, which can be a webhook's secret.
func (it Item) Name(backend Backend) string {
	switch name := cmp.Or(it.Label, it.Job, it.Subject); {
	case name != "":
		return text.Shorten(text.Line(name), 60)
	case it.Kind == KindRequest:
		return text.Shorten(it.Method, 20) + " to " + backend.Title()
	}
	return text.Line(string(it.Kind)) + " " + it.ID.String()
}

// Backend finds a backend in the status. One that is not listed has the defaults, and no work.
func (s Status) Backend(origin Origin) BackendStatus {
	for _, backend := range s.Backends {
		if backend.Origin == origin {
			return backend
		}
	}
	return BackendStatus{Backend: Backend{Origin: origin}}
}
