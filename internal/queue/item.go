// Package queue is the vocabulary that all of Outbox shares: items, requests,
// backends and settings, the rules that make them valid, and the words that
// describe them. It does no I/O and reads no clock.
package queue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ID names an item. Ids grow with time, and none is used twice.
type ID int64

// firstID is "a000" in base 36, so that ids look like names and not like counts.
const firstID = 10 * 36 * 36 * 36

func (id ID) String() string { return strconv.FormatInt(int64(id)+firstID, 36) }

// MarshalText makes an id a string in JSON and in logs.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// ParseID reads an id in either letter case.
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 36, 64)
	if err != nil || n <= firstID {
		return 0, fmt.Errorf("%w %q", ErrNoItem, s)
	}
	return ID(n - firstID), nil
}

// State is where an item stands.
type State string

// The states of an item.
const (
	Pending   State = "pending" // will be tried with no help
	Running   State = "running" // being tried now
	Paused    State = "paused"  // needs the user, and may well work then
	Failed    State = "failed"  // would fail the same way again
	Done      State = "done"
	Cancelled State = "cancelled"
)

// The sets of states that commands and pages pick by.
var (
	AllStates        = []State{Pending, Running, Paused, Failed, Done, Cancelled}
	UnfinishedStates = []State{Pending, Running, Paused, Failed}
	WaitingStates    = []State{Pending, Running}
	AttentionStates  = []State{Paused, Failed}
	FinishedStates   = []State{Done, Cancelled}
)

// Finished reports whether nothing more will happen to the item.
func (s State) Finished() bool { return slices.Contains(FinishedStates, s) }

// NeedsUser reports whether the item stays as it is until the user acts.
func (s State) NeedsUser() bool { return slices.Contains(AttentionStates, s) }

// ParseStates reads a list such as "paused,failed", or "all".
func ParseStates(list string) ([]State, error) {
	var states []State
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		switch state := State(strings.TrimSpace(name)); {
		case state == "all":
			states = append(states, AllStates...)
		case state == "canceled":
			states = append(states, Cancelled)
		case slices.Contains(AllStates, state):
			states = append(states, state)
		default:
			return nil, Invalidf("%q is not a state: use pending, running, paused, failed, done, cancelled or all", name)
		}
	}
	return states, nil
}

// Reason is why an item is in its state.
type Reason string

// The reasons of pending items. Most are not stored: see [View.Explain].
const (
	Due         Reason = "due"
	Scheduled   Reason = "scheduled"
	Backoff     Reason = "backoff"
	RetryAfter  Reason = "retry_after"
	Unreachable Reason = "unreachable"
	BackendDown Reason = "backend_down"
	Order       Reason = "order"
	Held        Reason = "held"
	Metered     Reason = "metered"
	Battery     Reason = "battery"
)

// The reasons of paused and failed items.
const (
	OutOfAttempts Reason = "attempts"
	Auth          Reason = "auth"
	Rejected      Reason = "rejected"
	Uncertain     Reason = "uncertain"
	Expired       Reason = "expired"
)

// Kind names the handler that does an item's work.
type Kind string

// KindRequest is an HTTP request.
const KindRequest Kind = "request"

// Lane is what items have in common when they wait together.
type Lane struct {
	Kind Kind
	Route
	Conditions Conditions
	OwnAuth    string // see [OwnAuth]
}

// Item is one piece of work with its retry record.
type Item struct {
	ID ID
	Lane
	Job, Label  string
	Method, URL string // of a request
	Subject     string // of a command: see [Command.Subject]

	Group      string // items of one group run in order
	Resource   string // the group that writes to one URL form by themselves
	Key        string // an idempotency key that the caller chose, unique in its backend
	AtMostOnce bool

	State    State
	Reason   Reason
	Detail   string
	Attempts int // failures spent since the last Retry
	Claim    int // how often it was started; a result counts only for the latest

	CreatedAt, TriedAt, NextAt, ExpiresAt, FinishedAt time.Time

	Asleep bool // pending until NextAt
	Behind bool // an older item of its group is unfinished
	Urged  bool // the user asked for it now

	MayHaveArrived bool   // some try ended with no word on whether it took effect
	Offline        bool   // its last try failed with no network up, and has been paid for
	Portal         string // what looked like a captive portal when the item was sent into it
	AcceptedSeen   int64  // its backend's Accepted at its last try
	ReplacedBy     ID     // the item that came to replace it while it ran
}

// MakeDue puts the item in line to be tried.
func (it *Item) MakeDue(now time.Time) {
	it.State, it.Reason, it.NextAt, it.Asleep, it.Urged = Pending, Due, now, false, false
}

// SleepUntil makes the item wait for a time.
func (it *Item) SleepUntil(at time.Time, why Reason) {
	it.State, it.Reason, it.NextAt, it.Asleep, it.Urged = Pending, why, at, true, false
}

// TakeOptions gives the item the options of a draft that are not about HTTP.
func (it *Item) TakeOptions(d Draft, now time.Time) {
	it.Label, it.Group, it.AtMostOnce, it.ExpiresAt = d.Label, d.Group, d.AtMostOnce, d.Expires
	if d.NotBefore.After(now) {
		it.SleepUntil(d.NotBefore, Scheduled)
	}
}

// Stop takes the item out of line until the user acts.
func (it *Item) Stop(state State, why Reason, detail string) {
	it.State, it.Reason, it.Detail = state, why, detail
	it.NextAt, it.Asleep, it.Urged = time.Time{}, false, false
}

// Finish ends the item as done or cancelled.
func (it *Item) Finish(state State, detail string, now time.Time) {
	it.Stop(state, "", detail)
	it.FinishedAt = now
}

// Retry resets the item's count and puts it at the front of its line.
func (it *Item) Retry(now time.Time) {
	it.MakeDue(now)
	it.Attempts, it.Urged = 0, true
	if it.Portal == "" { // else it says why the item may still not be sent
		it.Detail = ""
	}
	if !it.ExpiresAt.After(now) {
		it.ExpiresAt = time.Time{}
	}
}

// Attempt is one try in an item's history.
type Attempt struct {
	StartedAt time.Time
	Duration  time.Duration
	Status    int    // zero if nothing answered
	Error     string // empty for a success
	Output    []byte // at most MaxOutput bytes
	Truncated bool   // there was more output
}

// Body is a stored body: in the database if it is small, otherwise in a file.
type Body struct {
	Inline []byte
	File   string // a path; empty once the item is finished and the file is freed
	Size   int64
	Sum    []byte // SHA-256
}

// Payload is what a handler needs to do an item's work.
type Payload struct {
	Spec []byte // JSON, whose shape the item's kind decides
	Body Body
}

// Filter picks items. The zero value of a field matches everything.
type Filter struct {
	States []State
	Origin Origin
	Job    string
	Group  string
	Search string // text in its label, job, group, URL or detail, in either letter case
	After  ID     // only newer items: the last id of the page before
	Limit  int
}
