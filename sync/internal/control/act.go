package control

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
)

// Retry resets items' counts and has them tried at once. It returns how many it took.
// A filter that names no state passes over what is scheduled for later.
func (c Items) Retry(ctx context.Context, which queue.Selection) (int, error) {
	return c.act(ctx, which, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		switch {
		case it.State.Finished():
			return false, mutate.AlreadyFinished(it)
		case it.State == queue.Running, which.Sweeping() && it.Reason == queue.Scheduled:
			return false, nil
		}
		return true, mutate.Retry(tx, it, now)
	})
}

// Cancel gives up on items, and stops those that are running. It returns how many it took.
func (c Items) Cancel(ctx context.Context, which queue.Selection) (int, error) {
	return c.act(ctx, which, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		switch it.State {
		case queue.Done:
			return false, mutate.AlreadyFinished(it)
		case queue.Cancelled:
			return false, nil
		default:
			it.Cancel(now)
			return true, tx.Update(it)
		}
	})
}

// action changes an item, or reports that it has passed over it.
type action func(tx *store.Tx, it queue.Item, now time.Time) (took bool, err error)

// act takes a transaction for each page of items, so that a million do not lock others out.
func (c Items) act(ctx context.Context, which queue.Selection, do action) (taken int, err error) {
	for more := true; more; {
		onPage := 0
		err = c.db.Change(ctx, func(tx *store.Tx, now time.Time) (err error) {
			var items []queue.Item
			if items, more, err = mutate.NextPage(tx, &which); err != nil {
				return err
			}
			for _, it := range items {
				took, err := do(tx, it, now)
				if err != nil {
					return err
				}
				if took {
					onPage++
				}
			}
			return nil
		})
		if err != nil {
			return taken, err
		}
		taken += onPage
	}
	return taken, nil
}

// Edit changes requests and tries them again, all or none. It returns how many it changed.
// What is uncertain or expired is tried again only if it was picked by id or by state.
func (c Items) Edit(ctx context.Context, which queue.Selection, edit queue.Edit) (edited int, err error) {
	if edit.BodySize > queue.MaxBody {
		return 0, queue.ErrBodyTooLarge
	}
	spool := c.db.Store.Spool()
	defer spool.Close()
	body, err := spool.Add(ctx, edit.Body)
	if err != nil {
		return 0, err
	}
	change := mutate.Edit{Edit: edit, Stored: body, Sweeping: which.Sweeping()}
	err = c.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		return mutate.Each(tx, which, func(it queue.Item) error {
			if it.Kind != queue.KindRequest && len(which.IDs) == 0 {
				return nil
			}
			edited++
			return change.Apply(tx, it.ID, now)
		})
	})
	return edited, err
}
