package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// pageSize is how many items one transaction acts on, so that a million do not lock others out.
const pageSize = 1000

// Retry resets items' counts and has them tried at once. It returns how many it took.
// A filter that names no state passes over what is scheduled for later.
func (c *Control) Retry(ctx context.Context, which queue.Selection) (int, error) {
	sparesScheduled := len(which.IDs) == 0 && len(which.Filter.States) == 0
	return c.act(ctx, which, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		switch {
		case it.State.Finished():
			return false, alreadyFinished(it)
		case it.State == queue.Running, sparesScheduled && it.Reason == queue.Scheduled:
			return false, nil
		}
		return true, retry(tx, it, now)
	})
}

// Cancel gives up on items, and stops those that are running. It returns how many it took.
func (c *Control) Cancel(ctx context.Context, which queue.Selection) (int, error) {
	return c.act(ctx, which, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		switch it.State {
		case queue.Done:
			return false, alreadyFinished(it)
		case queue.Cancelled:
			return false, nil
		default:
			it.Cancel(now)
			return true, tx.Update(it)
		}
	})
}

// SyncNow has the sender try at once whatever is merely in backoff or unreachable.
func (c *Control) SyncNow(ctx context.Context) error {
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		for _, why := range []queue.Reason{queue.Backoff, queue.Unreachable} {
			if err := tx.EndWaits(why, now); err != nil {
				return err
			}
		}
		return tx.CheckAllOutages(now, 0)
	})
}

// SetHeld stops or restarts all sending. What is under way goes on to its end.
func (c *Control) SetHeld(ctx context.Context, held bool) error {
	return c.change(ctx, func(tx *store.Tx, _ time.Time) error { return tx.SetHeld(held) })
}

func (c *Control) act(ctx context.Context, which queue.Selection, on func(*store.Tx, queue.Item, time.Time) (bool, error)) (taken int, err error) {
	for more := true; more && err == nil; {
		onPage := 0
		err = c.change(ctx, func(tx *store.Tx, now time.Time) (err error) {
			var items []queue.Item
			if items, more, err = nextPage(tx, &which); err != nil {
				return err
			}
			for _, it := range items {
				if took, err := on(tx, it, now); err != nil {
					return err
				} else if took {
					onPage++
				}
			}
			return nil
		})
		if err == nil {
			taken += onPage
		}
	}
	return taken, err
}

// nextPage reads the next of the selected items, and moves the selection past them.
// Named items all come at once. A filter picks only among the unfinished.
func nextPage(tx *store.Tx, which *queue.Selection) (items []queue.Item, more bool, err error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(which.IDs))) {
		it, err := tx.Item(id)
		if err != nil {
			return nil, false, err
		}
		items = append(items, it)
	}
	if len(items) > 0 {
		return items, false, nil
	}

	filter := which.Filter
	if filter.Limit = pageSize; len(filter.States) == 0 {
		filter.States = queue.UnfinishedStates
	}
	if filter.States = slices.DeleteFunc(slices.Clone(filter.States), queue.State.Finished); len(filter.States) == 0 {
		return nil, false, queue.Invalidf("items that are done or cancelled cannot be changed")
	}
	if items, err = tx.Items(filter); len(items) > 0 {
		which.Filter.After = items[len(items)-1].ID
	}
	return items, len(items) == pageSize, err
}

// eachItem visits all the selected items within one transaction.
func eachItem(tx *store.Tx, which queue.Selection, visit func(queue.Item) error) error {
	for {
		items, more, err := nextPage(tx, &which)
		for i := 0; i < len(items) && err == nil; i++ {
			err = visit(items[i])
		}
		if err != nil || !more {
			return err
		}
	}
}

// release puts back in line an item that was paused for a sign-in. Unlike Retry of that very item, it lets it expire.
func release(tx *store.Tx, it queue.Item, now time.Time) error {
	it.MakeDue(now)
	it.Detail = ""
	return tx.Update(it)
}

func retry(tx *store.Tx, it queue.Item, now time.Time) error {
	it.Retry(now)
	if err := tx.Update(it); err != nil {
		return err
	}
	return urgeBackend(tx, it.Origin, now)
}

// urgeBackend lets one item through a backend's outage and breaker now, and has its token fetched afresh.
func urgeBackend(tx *store.Tx, origin queue.Origin, now time.Time) error {
	backend, err := tx.Backend(origin)
	if err != nil {
		return err
	}
	if backend.SignedOut != 0 {
		refused, err := tx.Item(backend.SignedOut)
		if err == nil {
			err = release(tx, refused, now)
		}
		if err != nil {
			return err
		}
	}
	if cooling := backend.Breaker.TrialAt.After(now); cooling || backend.Credential.IsSet() {
		if backend.Credential.Revise(now); cooling {
			backend.Breaker.TrialAt = now
		}
		if err := tx.PutBackend(backend); err != nil {
			return err
		}
	}
	return tx.CheckOutage(origin, now, true)
}

func alreadyFinished(it queue.Item) error {
	return fmt.Errorf("%s is already %s", it.ID, it.State)
}
