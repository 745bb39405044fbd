package retry

import (
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// A breaker opens after so many failures in a row, among so many items that it is not just one of them.
const (
	failuresToOpen = 5
	itemsToOpen    = 3
)

// Backend returns a backend as an item's outcome leaves it. trial says that the item went through its open breaker.
func (m Moment) Backend(b queue.Backend, item queue.ID, o work.Outcome, trial bool) queue.Backend {
	switch o.Verdict {
	case work.Done:
		b.Accepted++
		b.Breaker = queue.Breaker{}
	case work.Unauthorized, work.Rejected, work.Uncertain:
		if o.Status != 0 { // an answer, and not a fault on this side
			b.Breaker = queue.Breaker{}
		}
	case work.Retry:
		b.Breaker = m.failed(b.Breaker, item, trial)
		if o.HoldsBackend && o.RetryAfter > 0 {
			until := m.Now.Add(min(askedDelay(m.Settings.Requests, o.RetryAfter, m.Dice), MaxHold))
			if until.After(b.HoldUntil) {
				b.HoldUntil = until
			}
		}
	case work.Unreachable, work.Interrupted:
	}
	return b
}

func (m Moment) failed(b queue.Breaker, item queue.ID, trial bool) queue.Breaker {
	b.Failures++
	if len(b.Items) < itemsToOpen && !slices.Contains(b.Items, item) {
		b.Items = append(slices.Clone(b.Items), item)
	}
	// What was under way when it opened fails too, and does not lengthen the cool-down.
	if b.Open() && trial || !b.Open() && b.Failures >= failuresToOpen && len(b.Items) == itemsToOpen {
		b.Trips++
		b.TrialAt = m.Now.Add(backoffWithin(MaxHold, m.Settings.Requests, b.Trips, m.Dice))
	}
	return b
}
