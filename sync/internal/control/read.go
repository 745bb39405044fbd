package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/link"
)

// reader shows one snapshot as users see it.
type reader struct {
	store.Snapshot
	now       time.Time
	settings  queue.Settings
	unmet     queue.Conditions
	abandoned func() bool
	outages   map[queue.Route]*queue.Outage
	backends  map[queue.Origin]queue.Backend
}

func read[T any](ctx context.Context, c *Control, fn func(*reader) (T, error)) (result T, err error) {
	err = c.db.Read(ctx, func(s store.Snapshot) (err error) {
		r := &reader{Snapshot: s, now: c.now(), backends: map[queue.Origin]queue.Backend{}}
		r.abandoned = sync.OnceValue(c.nobodySends)
		if r.settings, err = s.Settings(); err != nil {
			return err
		}
		if r.outages, err = s.Outages(); err != nil {
			return err
		}
		if r.unmet, err = s.Unmet(); err != nil {
			return err
		}
		result, err = fn(r)
		return err
	})
	return result, err
}

func (c *Control) nobodySends() bool {
	if c.engine.Load() != nil {
		return false
	}
	unlock, _ := c.dir.TryLock(home.SenderLock)
	if unlock != nil {
		unlock()
	}
	return unlock != nil
}

func (r *reader) backend(origin queue.Origin) (backend queue.Backend, err error) {
	backend, known := r.backends[origin]
	if !known {
		backend, err = r.Backend(origin)
		r.backends[origin] = backend
	}
	return backend, err
}

func (r *reader) explain(it queue.Item) (_ queue.Item, err error) {
	view := queue.View{Held: r.settings.Held, Unmet: r.unmet, Outage: r.outages[it.Route]}
	view.Abandoned = it.State == queue.Running && r.abandoned()
	if view.Backend, err = r.backend(it.Origin); err == nil && it.Behind && it.State == queue.Pending {
		view.Ahead, err = r.Ahead(it)
	}
	return view.Explain(it, r.now), err
}

func (r *reader) item(id queue.ID) (queue.Item, error) {
	it, err := r.Item(id)
	if err != nil {
		return it, err
	}
	return r.explain(it)
}

func (r *reader) list(filter queue.Filter) ([]queue.Item, error) {
	return r.explainAll(r.Items(filter))
}

func (r *reader) explainAll(items []queue.Item, err error) ([]queue.Item, error) {
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = r.explain(items[i])
	}
	return items, err
}

func (r *reader) status() (queue.Status, error) {
	status := queue.Status{Counts: queue.Counts{}, Held: r.settings.Held}
	counts, err := r.CountsByOrigin()
	if err != nil {
		return status, err
	}
	configured, err := r.ConfiguredBackends()
	if err != nil {
		return status, err
	}
	if status.Overdue, err = r.OverdueJobs(); err != nil {
		return status, err
	}
	listed := map[queue.Origin]*queue.BackendStatus{}
	for _, backend := range configured {
		listed[backend.Origin] = &queue.BackendStatus{Backend: backend, Counts: counts[backend.Origin]}
	}
	for origin, own := range counts {
		status.Counts.Add(own)
		if own.Unfinished() > 0 && origin != "" {
			backend, err := r.backend(origin)
			if err != nil {
				return status, err
			}
			listed[origin] = &queue.BackendStatus{Backend: backend, Counts: own}
		}
	}
	for _, route := range slices.SortedFunc(maps.Keys(r.outages), func(a, b queue.Route) int { return cmp.Compare(b.TLS, a.TLS) }) {
		if backend := listed[route.Origin]; backend != nil && !r.outages[route].Cleared {
			backend.Outage = r.outages[route]
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(listed)) {
		status.Backends = append(status.Backends, *listed[origin])
	}
	return status, nil
}

// Status sums up the outbox. Its cost does not grow with the number of items.
func (c *Control) Status(ctx context.Context) (queue.Status, error) {
	sender := c.Sender(ctx)
	status, err := read(ctx, c, (*reader).status)
	status.Sender = sender
	return status, err
}

// Sender asks the process that sends how it is.
func (c *Control) Sender(ctx context.Context) queue.Sender {
	sender, _ := link.Ask(ctx, c.dir)
	return sender
}

// List returns the items that match, oldest first.
func (c *Control) List(ctx context.Context, filter queue.Filter) ([]queue.Item, error) {
	return read(ctx, c, func(r *reader) ([]queue.Item, error) { return r.list(filter) })
}

// IDs lists only the ids of the items that match, which is quick for very many.
func (c *Control) IDs(ctx context.Context, filter queue.Filter) ([]queue.ID, error) {
	return read(ctx, c, func(r *reader) ([]queue.ID, error) { return r.IDs(filter) })
}

// Items returns the items with these ids, less any that have been pruned.
func (c *Control) Items(ctx context.Context, ids ...queue.ID) ([]queue.Item, error) {
	return read(ctx, c, func(r *reader) (items []queue.Item, _ error) {
		for _, id := range ids {
			if it, err := r.item(id); err == nil {
				items = append(items, it)
			} else if !errors.Is(err, queue.ErrNoItem) {
				return nil, err
			}
		}
		return items, nil
	})
}

// Show returns all that is known of an item, secrets included.
func (c *Control) Show(ctx context.Context, id queue.ID) (queue.Details, error) {
	return read(ctx, c, func(r *reader) (d queue.Details, err error) {
		if d.Item, err = r.item(id); err != nil {
			return d, err
		}
		if d.History, err = r.History(id); err != nil {
			return d, err
		}
		payload, err := r.Payload(id)
		if d.Body = payload.Body; err == nil && d.Kind == queue.KindRequest {
			d.Request, err = queue.RequestOf(d.Item, payload)
			d.Request.AddKey(r.backends[d.Origin])
		} else if err == nil && d.Kind.BuiltIn() {
			d.Task, err = queue.TaskOf(payload.Spec)
		}
		return d, err
	})
}
