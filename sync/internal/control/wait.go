package control

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/link"
)

// Watch calls changed at once and after each change, by any process, until ctx ends.
// Changes that come while it runs make one more call.
func (c *Control) Watch(ctx context.Context, changed func(queue.Status, error)) {
	latest := make(chan queue.Sender, 1)
	go func() {
		defer close(latest)
		link.Watch(ctx, c.dir, func(sender queue.Sender) {
			select {
			case <-latest:
			default:
			}
			latest <- sender
		})
	}()
	for sender := range latest {
		status, err := read(ctx, c, (*reader).status)
		if status.Sender = sender; ctx.Err() == nil {
			changed(status, err)
		}
	}
}

// Wait returns when the items, or with no ids all that are unfinished now, have
// finished, need the user, or wait behind something that does. It tells progress
// of each change. If ctx ends first, it returns how things stand with no error.
func (c *Control) Wait(ctx context.Context, ids []queue.ID, progress func(queue.Waited)) (queue.Waited, error) {
	look, err := read(context.WithoutCancel(ctx), c, func(r *reader) (func(*reader) (queue.Waited, error), error) {
		if len(ids) > 0 {
			return func(r *reader) (queue.Waited, error) { return r.waitedFor(ids) }, nil
		}
		start := r.now
		last, err := r.LastID()
		return func(r *reader) (queue.Waited, error) { return r.waitedForAll(last, start) }, err
	})
	if err != nil {
		return queue.Waited{}, err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var waited queue.Waited
	update := func(status queue.Status, statusErr error) {
		waited, err = read(context.WithoutCancel(ctx), c, look)
		if waited.Status, err = status, errors.Join(err, statusErr); waited.Over || err != nil {
			stop()
		}
	}
	update(c.Status(context.WithoutCancel(ctx)))
	c.Watch(ctx, func(status queue.Status, err error) {
		if update(status, err); !waited.Over {
			progress(waited)
		}
	})
	return waited, err
}

// WaitSending is [Control.Wait], but this process sends whenever no other does.
func (c *Control) WaitSending(ctx context.Context, ids []queue.ID, progress func(queue.Waited)) (waited queue.Waited, err error) {
	awaited, err := c.Items(context.WithoutCancel(ctx), ids...)
	if err != nil {
		return waited, err
	}
	// Most waits are too short to see somebody else's job through. One that lasts must not keep those from running.
	var lasting atomic.Bool
	defer time.AfterFunc(3*time.Second, func() {
		lasting.Store(true)
		if own := c.engine.Load(); own != nil {
			own.Poke()
		}
	}).Stop()
	spares := func(it queue.Item) bool {
		return !lasting.Load() && it.Kind != queue.KindRequest && !slices.ContainsFunc(awaited, func(own queue.Item) bool {
			return own.ID == it.ID || own.Group != "" && own.Group == it.Group
		})
	}
	err = c.standIn(ctx, role{spares: spares}, func(ctx context.Context) (err error) {
		waited, err = c.Wait(ctx, ids, progress)
		return err
	})
	return waited, err
}

// Flush is [Control.SyncNow], but returns only when all that is due has been tried.
// With no resident, this process does the sending.
func (c *Control) Flush(ctx context.Context) error {
	if err := c.SyncNow(ctx); err != nil {
		return err
	}
	return c.standIn(ctx, role{}, func(ctx context.Context) error {
		if sender := link.AwaitIdle(ctx, c.dir); sender.Fault != "" {
			return errors.New(sender.Fault)
		}
		return nil
	})
}

func (r *reader) waitedFor(ids []queue.ID) (queue.Waited, error) {
	waited := queue.Waited{Over: true}
	for _, id := range ids {
		it, err := r.item(id)
		if err != nil {
			return waited, err
		}
		waited.Items = append(waited.Items, it)
		for it.State == queue.Pending && it.Behind {
			ahead, err := r.Ahead(it)
			if ahead == nil {
				return waited, err
			}
			it = *ahead
		}
		backend, err := r.backend(it.Origin)
		if err != nil {
			return waited, err
		}
		stuck := it.State.NeedsUser() || it.State == queue.Pending && backend.AwaitsSignIn(it.Lane)
		waited.Trouble = waited.Trouble || stuck || it.State == queue.Cancelled
		waited.Over = waited.Over && (stuck || it.State.Finished())
	}
	return waited, nil
}

func (r *reader) waitedForAll(last queue.ID, since time.Time) (waited queue.Waited, err error) {
	signedOut := false
	for lane, err := range r.MovingLanes(last) {
		if err != nil {
			return waited, err
		}
		backend, err := r.backend(lane.Origin)
		if signedOut = backend.AwaitsSignIn(lane); err != nil || !signedOut {
			return waited, err
		}
	}
	if waited.Over, waited.Trouble = true, signedOut; signedOut {
		return waited, nil
	}
	stuck, err := r.Items(queue.Filter{States: queue.AttentionStates, Limit: 1})
	if waited.Trouble = len(stuck) > 0 && stuck[0].ID <= last; waited.Trouble || err != nil {
		return waited, err
	}
	waited.Trouble, err = r.CancelledSince(last, since)
	return waited, err
}
