// Package work is the contract between the engine and each kind of work.
package work

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/bell"
	"github.com/outbox/outbox/internal/queue"
)

// Handler does one kind of work. The engine decides when, and records what came of it.
type Handler interface {
	// Attempt tries the work once. It returns soon after ctx ends.
	Attempt(ctx context.Context, w Work) Outcome
	Prober
}

// Prober checks backends.
type Prober interface {
	// Probe asks whether the work's backend can be reached, without doing the work.
	Probe(ctx context.Context, w Work) Probe
}

// Pool is implemented by a [Handler] that keeps connections open between attempts.
type Pool interface {
	// DropConnections is called when the network has changed, and at the end.
	DropConnections()
}

// Keeper is implemented by a [Handler] that has more to look after than its attempts.
type Keeper interface {
	// Keep runs beside a resident's engine until ctx ends.
	Keep(ctx context.Context, news News)
}

// News is how the engine tells a [Keeper] to look again.
type News struct {
	Changed bell.Bell // someone has changed the records
	Woke    bell.Bell // the machine has slept
}

// Work is an item with all that is needed to try it.
type Work struct {
	Item    queue.Item
	Payload queue.Payload
	Backend queue.Backend

	// Insist means that this try stands in for a probe, so no probe may forbid it.
	Insist bool

	// Checkpoint is how far the work had come: over all runs for a job, or else over this item's tries.
	Checkpoint []byte
	// Save makes a new checkpoint durable. It fails if the item's claim no longer stands.
	Save func(checkpoint []byte) error

	Now      func() time.Time
	Progress func(sent, total int64) // may be called as often as is handy
}

// Verdict is what an attempt means for its item.
type Verdict int

// The verdicts. Only Retry, Rejected and Uncertain spend an attempt.
const (
	Done         Verdict = iota + 1
	Retry                // it failed, and may work later
	Unreachable          // the backend took no connection
	Unauthorized         // the user must sign in again
	Rejected             // it would fail the same way again
	Uncertain            // it may have taken effect, so only the user can decide
	Interrupted          // Outbox stopped it
)

// Outcome is what came of an attempt. Its words are shown as they are, so they hold no secrets.
type Outcome struct {
	Verdict Verdict
	What    string // a clause: "api.example.com answered 400"; if Unreachable, only the cause
	Cure    string // a clause: "edit the request, or cancel it"

	Status    int // zero if nothing answered
	Output    []byte
	Truncated bool

	RetryAfter     time.Duration // how long the backend asked to wait
	HoldsBackend   bool          // RetryAfter is for all its work
	Pacing         bool          // it said "too fast", which is no failure if it takes other work
	Progressed     bool          // it got part of the way, so its failures are no longer in a row
	SharedAuth     bool          // what was refused is the backend's credential, and not the item's own
	MayHaveArrived bool
	Offline        bool   // it failed with no network up, and names no backend to wait for
	Portal         string // what answered in the backend's place
}

// Reject is the outcome of work that cannot be done as it is.
func Reject(what, cure string) Outcome { return Outcome{Verdict: Rejected, What: what, Cure: cure} }

// Stopped is the outcome of work whose context ended.
var Stopped = Outcome{Verdict: Interrupted, What: "Outbox stopped it before its end", MayHaveArrived: true}

// Probe is what a check of a backend found. The zero value means that it answered.
type Probe struct {
	Cause  string // why it counts as unreachable
	Portal string // what answered in its place, if anything did
}
