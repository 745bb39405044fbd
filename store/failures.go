package store

import "github.com/outbox/outbox/internal/queue"

// LocalFailures lists the paused and failed items that have no backend, by job or else by kind, oldest first.
func (s Snapshot) LocalFailures() (map[queue.Scope][]queue.ID, error) {
	type member struct {
		queue.Scope
		id queue.ID
	}
	scopes := map[queue.Scope][]queue.ID{}
	for m, err := range rows(s.session, func(m *member) args { return args{&m.Job, &m.Kind, &m.id} },
		`SELECT job, iif(job = '', kind, ''), id FROM items INDEXED BY items_state
		WHERE state IN ('paused', 'failed') AND origin = '' ORDER BY id`) {
		if err != nil {
			return nil, err
		}
		scopes[m.Scope] = append(scopes[m.Scope], m.id)
	}
	return scopes, nil
}
