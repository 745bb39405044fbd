package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
)

// The methods in this file act on ids that were read from a list. Such a list may be very long, and out of date:
// they take a transaction for each page, pass over items that have finished or gone, and return how many they took.

// listedPage is how many listed items one transaction changes.
const listedPage = 500

// RetryListed retries those of the items that need attention.
func (c Items) RetryListed(ctx context.Context, ids []queue.ID) (int, error) {
	return c.actOnListed(ctx, ids, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		if !it.State.NeedsUser() {
			return false, nil
		}
		return true, mutate.Retry(tx, it, now)
	})
}

// CancelListed cancels the items. It starts with the newest, so that none is sent because the one ahead of it has gone.
func (c Items) CancelListed(ctx context.Context, ids []queue.ID) (int, error) {
	newestFirst := slices.Sorted(slices.Values(ids))
	slices.Reverse(newestFirst)
	return c.actOnListed(ctx, newestFirst, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		it.Cancel(now)
		return true, tx.Update(it)
	})
}

// EditListed changes and retries the requests that cannot have taken effect yet. It leaves their bodies as they are.
// One that has expired is changed, and stays expired.
func (c Items) EditListed(ctx context.Context, ids []queue.ID, edit queue.Edit) (int, error) {
	change := mutate.Edit{Edit: queue.Edit{Change: edit.Change, Given: edit.Given}, Sweeping: true}
	return c.actOnListed(ctx, ids, func(tx *store.Tx, it queue.Item, now time.Time) (bool, error) {
		if it.Kind != queue.KindRequest || mayHaveTakenEffect(it) {
			return false, nil
		}
		return true, change.Apply(tx, it.ID, now)
	})
}

// Editable counts the requests that [Items.EditListed] would change, and those that may have taken effect.
func (c Items) Editable(ctx context.Context, ids []queue.ID) (editable, uncertain int, err error) {
	err = c.db.Store.Read(ctx, func(s store.Snapshot) error {
		return eachUnfinished(s, ids, func(it queue.Item) error {
			switch {
			case it.Kind != queue.KindRequest:
			case mayHaveTakenEffect(it):
				uncertain++
			default:
				editable++
			}
			return nil
		})
	})
	return editable, uncertain, err
}

func mayHaveTakenEffect(it queue.Item) bool {
	return it.State == queue.Running || it.Reason == queue.Uncertain || it.MayHaveArrived
}

func (c Items) actOnListed(ctx context.Context, ids []queue.ID, do action) (taken int, _ error) {
	for page := range slices.Chunk(ids, listedPage) {
		onPage := 0
		err := c.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
			return eachUnfinished(tx.Snapshot, page, func(it queue.Item) error {
				took, err := do(tx, it, now)
				if took {
					onPage++
				}
				return err
			})
		})
		if err != nil {
			return taken, err
		}
		taken += onPage
	}
	return taken, nil
}

func eachUnfinished(s store.Snapshot, ids []queue.ID, visit func(queue.Item) error) error {
	for _, id := range ids {
		it, err := s.Item(id)
		if errors.Is(err, queue.ErrNoItem) {
			continue
		}
		if err == nil && !it.State.Finished() {
			err = visit(it)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
