package retry

import (
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

// Moment is all that the rules need to know besides the records.
type Moment struct {
	Now      time.Time
	Settings queue.Settings
	Dice     Dice
}

// Item returns a running item as an outcome leaves it. backend is as it was before that outcome.
func (m Moment) Item(it queue.Item, o work.Outcome, backend queue.Backend) queue.Item {
	free := o.Pacing && backend.Accepted > it.AcceptedSeen || o.Offline && it.Offline
	if it.Offline = o.Offline; o.Progressed {
		it.Attempts = 0
	}
	it.TriedAt, it.AcceptedSeen, it.Portal = m.Now, backend.Accepted, o.Portal
	it.MayHaveArrived = it.MayHaveArrived || o.MayHaveArrived
	if o.Verdict == work.Unreachable && o.Portal == "" {
		o.What = "Couldn't reach " + backend.Title() + " (" + o.What + ")"
	}
	if it.AtMostOnce && o.MayHaveArrived && o.Verdict != work.Done {
		o.Verdict, o.Cure = work.Uncertain, "it is sent at most once, so check whether it took effect before you retry"
	}

	switch o.Verdict {
	case work.Done:
		it.Attempts = 0
		it.Finish(queue.Done, sentence(o.What, o.Cure), m.Now)
	case work.Unreachable, work.Interrupted:
		it.MakeDue(m.Now)
		it.Detail = sentence(o.What, o.Cure)
	case work.Unauthorized:
		it.Stop(queue.Paused, queue.Auth, sentence(o.What, o.Cure))
	case work.Rejected:
		it.Attempts++
		it.Stop(queue.Failed, queue.Rejected, sentence(o.What, o.Cure))
	case work.Uncertain:
		it.Attempts++
		it.Stop(queue.Failed, queue.Uncertain, sentence(o.What, o.Cure))
	case work.Retry:
		m.backOff(&it, o, free)
	}
	if it.ReplacedBy != 0 && it.State != queue.Done {
		it.Replace(it.ReplacedBy, m.Now)
	}
	return it
}

func (m Moment) backOff(it *queue.Item, o work.Outcome, free bool) {
	policy := m.Settings.PolicyFor(it.Kind)
	if !free {
		it.Attempts++
	}
	var askedUntil time.Time
	if o.RetryAfter > 0 {
		askedUntil = m.Now.Add(askedDelay(policy, o.RetryAfter, m.Dice))
	}
	it.Detail = sentence(o.What, o.Cure)
	switch {
	case it.Attempts >= policy.Attempts && !free:
		it.Stop(queue.Paused, queue.OutOfAttempts,
			sentence(o.What, "paused after "+text.Count(it.Attempts, "failure", "failures")+", so retry when it is working again"))
		it.NextAt = askedUntil // for Revive
	case o.Offline:
		it.Detail = sentence(o.What, "there is no network, so it waits for one")
		it.SleepUntil(m.Now.Add(max(policy.Longest(), time.Hour)), queue.Unreachable)
	case o.RetryAfter > 0:
		it.SleepUntil(askedUntil, queue.RetryAfter)
	default:
		it.SleepUntil(m.Now.Add(Backoff(policy, max(1, it.Attempts), m.Dice)), queue.Backoff)
	}
}

// Crash is the outcome of an attempt that its process did not live to record.
// It spends an attempt, so that an item which kills Outbox cannot do so for ever.
func Crash(kind queue.Kind) work.Outcome {
	o := work.Outcome{Verdict: work.Retry, MayHaveArrived: true, What: "Outbox ended in the middle of a try"}
	if kind == queue.KindRequest {
		o.What += ", which may have arrived"
	}
	return o
}

// Recover returns an item that a crash left running. It has waited already, so it is due at once.
func (m Moment) Recover(it queue.Item, backend queue.Backend) queue.Item {
	if it = m.Item(it, Crash(it.Kind), backend); it.State == queue.Pending {
		it.MakeDue(m.Now)
	}
	return it
}

// Revive gives a paused item one more try, though not before its last Retry-After has run out.
func (m Moment) Revive(it queue.Item) queue.Item {
	if it.NextAt.After(m.Now) {
		it.SleepUntil(it.NextAt, queue.RetryAfter)
	} else {
		it.MakeDue(m.Now)
	}
	it.Detail = "It was paused, and gets one more try because Outbox has started again."
	return it
}

func sentence(what, cure string) string {
	if cure == "" {
		return what + "."
	}
	return what + "; " + cure + "."
}
