package queue

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/text"
)

// Wait is something that holds up all the work of a backend.
type Wait struct {
	Reason Reason
	Until  time.Time
	what   string // "Can't reach api.example.com"
	why    string // what follows it in a full sentence
}

func (b Backend) wait(outage *Outage, now time.Time) (Wait, bool) {
	until := latest(b.HoldUntil, b.Breaker.TrialAt)
	switch {
	case outage != nil && !outage.Cleared:
		why := " (" + outage.Cause + "); waiting for it to answer."
		return Wait{Unreachable, latest(until, outage.CheckAt), "Can't reach " + b.Title(), why}, true
	case b.HoldUntil.After(now) && !b.HoldUntil.Before(until):
		return Wait{RetryAfter, until, b.Title() + " asked to wait", " before it is sent more."}, true
	case b.Breaker.Open():
		return Wait{BackendDown, until, b.Title() + " keeps failing", ", so one item at a time is tried until it recovers."}, true
	}
	return Wait{}, false
}

// Detail describes the wait in a sentence.
func (w Wait) Detail() string { return w.what + w.why }

// Brief describes the wait in a menu's line, with the next check if something is there to make it.
func (w Wait) Brief(now time.Time, sending bool) string {
	if !sending {
		return w.what
	}
	return w.what + ", checking again at " + text.Clock(latest(w.Until, now), now)
}

// View is what surrounds an item, and may be why it waits.
type View struct {
	Held      bool
	Unmet     Conditions
	Abandoned bool // no process is sending
	Backend   Backend
	Outage    *Outage
	Ahead     *Item // the oldest unfinished item of its group, if that is another
}

// Explain fills in the item's reason, next time and detail as users see them.
// They are worked out on reading, so that a backend with a million items starts
// and stops waiting with one write.
func (v View) Explain(it Item, now time.Time) Item {
	switch it.State {
	case Pending:
		v.explainPending(&it, now)
	case Running:
		if it.Detail = "Running."; it.Kind == KindRequest {
			it.Detail = "Being sent to " + v.Backend.Title() + "."
		}
		if v.Abandoned {
			it.Detail = "Outbox ended in the middle of a try, and will see to it when it starts again."
		}
	case Paused, Failed, Done, Cancelled:
		it.NextAt = time.Time{}
	}
	return it
}

func (v View) explainPending(it *Item, now time.Time) {
	if !it.Asleep && it.NextAt.After(now) { // its time came, and then the clock was set back
		it.NextAt = now
	}
	if !it.NextAt.After(now) {
		it.Reason = Due
	}
	if it.Urged { // the user's Retry overrides a Retry-After, though not a breaker that is cooling down beneath it
		v.Backend.HoldUntil = time.Time{}
	}
	wait, stalled := v.Backend.wait(v.Outage, now)
	ownTimeRules := (it.Reason == Scheduled || it.Reason == RetryAfter) && !it.NextAt.Before(wait.Until)

	switch {
	case v.Held && it.Kind.Sends():
		it.Reason, it.NextAt, it.Detail = Held, time.Time{}, "Sending is on hold until you release it."
	case v.Ahead != nil:
		it.Reason, it.NextAt, it.Detail = Order, time.Time{}, behind(*v.Ahead)
	case it.Conditions&v.Unmet&Unmetered != 0:
		it.Reason, it.NextAt, it.Detail = Metered, time.Time{}, "Waiting for a network that is not metered."
	case it.Conditions&v.Unmet&OnPower != 0:
		it.Reason, it.NextAt, it.Detail = Battery, time.Time{}, "Waiting for the computer to be plugged in."
	case v.Backend.AwaitsSignIn(it.Lane) && it.Reason != Scheduled:
		it.Reason, it.NextAt = Auth, time.Time{}
		it.Detail = fmt.Sprintf("Waiting for a sign-in to %s, which refused %s: give it a new token, or retry.", v.Backend.Title(), v.Backend.SignedOut)
	case stalled && !ownTimeRules:
		it.Reason, it.NextAt = wait.Reason, latest(it.NextAt, wait.Until)
		if it.Portal == "" || wait.Reason != Unreachable { // else its own detail says where it was redirected
			it.Detail = wait.Detail()
		}
	case it.Reason == Scheduled:
		it.Detail = "Scheduled for " + text.Clock(it.NextAt, now) + "."
	default:
		it.Detail = cmp.Or(it.Detail, "Waiting for its turn.")
	}
}

func behind(ahead Item) string {
	if ahead.State.NeedsUser() {
		return fmt.Sprintf("Waiting behind %s, which needs attention: retry or cancel that one.", ahead.ID)
	}
	return fmt.Sprintf("Waiting behind %s, which must go first.", ahead.ID)
}

// Replace cancels the item in favour of a newer one.
func (it *Item) Replace(by ID, now time.Time) {
	it.Finish(Cancelled, fmt.Sprintf("Replaced by %s.", by), now)
}

// Cancel ends the item at the user's wish.
func (it *Item) Cancel(now time.Time) {
	detail := "Cancelled."
	if it.Kind == KindRequest && (it.State == Running || it.MayHaveArrived) {
		detail = "Cancelled, but it may have arrived already."
	}
	it.Finish(Cancelled, detail, now)
}

// Expire fails an item whose time ran out before it was delivered.
func (it *Item) Expire() {
	it.Stop(Failed, Expired, "It expired before it could be delivered; retry to send it anyway.")
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Title is what the item is, on one line and with no secrets: its label, or else its method and address.
func (it Item) Title() string {
	if name := cmp.Or(it.Label, it.Job, it.Subject); name != "" {
		return text.Line(name)
	}
	_, address, _ := strings.Cut(MaskURL(it.URL), "://")
	return text.Line(it.Method + " " + address)
}

// Standing is the item's state with its reason, in a few plain words.
func (it Item) Standing() string {
	if it.State == Pending || it.State.NeedsUser() {
		return reasonWords[it.Reason]
	}
	if it.State == Running && it.Kind != KindRequest {
		return "Running"
	}
	return stateWords[it.State]
}

var stateWords = map[State]string{Running: "Sending", Done: "Done", Cancelled: "Cancelled"}

var reasonWords = map[Reason]string{
	Due: "Waiting", Scheduled: "Scheduled", Backoff: "Will try again", RetryAfter: "Asked to wait",
	Unreachable: "Unreachable", BackendDown: "Backend down", Order: "In line", Held: "On hold",
	Metered: "Metered network", Battery: "On battery",
	OutOfAttempts: "Paused", Auth: "Needs sign-in", Rejected: "Failed", Uncertain: "May have arrived", Expired: "Expired",
}
