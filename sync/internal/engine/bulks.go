package engine

import (
	"context"
	"iter"

	"github.com/outbox/outbox/internal/queue"
)

// ready yields a lane's ready items, less those that an edit or a cancel has picked and not yet reached.
// Those may be very many, so at the first it goes on with the items that are newer than all of them.
func (l *look) ready(lane queue.Lane) iter.Seq2[queue.Item, error] {
	if len(l.bulks) == 0 {
		return l.tx.Ready(lane, 0)
	}
	return func(yield func(queue.Item, error) bool) {
		yielded := map[queue.ID]bool{}
		var after queue.ID
		for more := true; more; {
			more = false
			for it, err := range l.tx.Ready(lane, after) {
				if err == nil {
					after, err = l.tx.LastPickedWith(it.ID)
				}
				if err == nil && after != 0 {
					l.again, l.busy, more = true, true, true
					break
				}
				if yielded[it.ID] && err == nil {
					continue
				}
				yielded[it.ID] = true
				if !yield(it, err) {
					return
				}
			}
		}
	}
}

// awaitBulks sees to it that each bulk is completed, should its own process end first.
func (e *Engine) awaitBulks(ctx context.Context, bulks []queue.Bulk) {
	for _, bulk := range bulks {
		if _, awaited := e.awaitedBulks.LoadOrStore(bulk.ID, true); awaited {
			continue
		}
		e.goroutines.Go(func() {
			defer e.awaitedBulks.Delete(bulk.ID)
			e.CompleteBulk(ctx, bulk.ID)
		})
	}
}
