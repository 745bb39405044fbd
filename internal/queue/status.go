package queue

import (
	"strings"
	"time"

	"github.com/outbox/outbox/internal/text"
)

// Counts is how many items are in each state.
type Counts map[State]int

// Add adds more to c.
func (c Counts) Add(more Counts) {
	for state, n := range more {
		c[state] += n
	}
}

// Waiting counts what will be done with no help.
func (c Counts) Waiting() int { return c[Pending] + c[Running] }

// Attention counts what needs the user.
func (c Counts) Attention() int { return c[Paused] + c[Failed] }

// Unfinished is the number on the icon.
func (c Counts) Unfinished() int { return c.Waiting() + c.Attention() }

// Summary is the tooltip's first line.
func (c Counts) Summary() string {
	waiting := text.Count(c.Waiting(), "change", "changes") + " waiting to sync"
	switch {
	case c.Unfinished() == 0:
		return "All changes synced"
	case c.Attention() == 0:
		return waiting
	case c.Waiting() == 0:
		return text.Count(c.Attention(), "change needs", "changes need") + " attention"
	}
	return waiting + ", " + text.Count(c.Attention(), "needs", "need") + " attention"
}

// Status is the whole outbox at one moment.
type Status struct {
	Counts   Counts
	Held     bool
	Sender   Sender
	Overdue  []Job           // scheduled jobs that have stopped succeeding
	Backends []BackendStatus // those with settings or unfinished work
}

// BackendStatus is a backend with its backlog.
type BackendStatus struct {
	Backend
	Counts Counts
	Outage *Outage // one of its routes that is out, if any is
}

// Wait is what all of the backend's work waits for, if anything.
func (b BackendStatus) Wait(now time.Time) (Wait, bool) {
	return b.wait(b.Outage, now)
}

// Health says in a sentence how the backend is doing.
func (b BackendStatus) Health(now time.Time) string {
	if b.SignedOut != 0 {
		return "Its token does not work: give it a new one, or retry."
	}
	if wait, ok := b.Wait(now); ok {
		return wait.Detail()
	}
	if failures := b.Breaker.Failures; failures > 0 {
		return text.Count(failures, "try", "tries") + " in a row failed."
	}
	if attention := b.Counts.Attention(); attention > 0 {
		return text.Count(attention, "item needs", "items need") + " attention."
	}
	return "No trouble seen."
}

// Stalled lists the waits of the backends that have work and cannot take it.
func (s Status) Stalled(now time.Time) []Wait {
	var waits []Wait
	for _, backend := range s.Backends {
		if wait, ok := backend.Wait(now); ok && backend.Counts.Waiting() > 0 {
			waits = append(waits, wait)
		}
	}
	return waits
}

// Notes says, a line each, why work is not moving and what else is wrong.
func (s Status) Notes(now time.Time) []string {
	notes := s.WaitNotes(now)
	if s.Sender.Warning != "" {
		notes = append(notes, s.Sender.Warning)
	}
	for _, job := range s.Overdue {
		notes = append(notes, job.OverdueNote(now))
	}
	return notes
}

// WaitNotes says, a line each, why work is not moving.
func (s Status) WaitNotes(now time.Time) []string {
	switch {
	case s.Sender.Fault != "":
		return []string{"Nothing can be sent: " + strings.TrimSuffix(s.Sender.Fault, ".")}
	case s.Held:
		return []string{"Sending is on hold"}
	}
	var notes []string
	for _, wait := range s.Stalled(now) {
		notes = append(notes, wait.Brief(now, s.Sender.Resident))
	}
	return notes
}

// Sender is what the process that sends says of itself. It is zero if there is none.
type Sender struct {
	Resident bool   // it stays, unlike a flush or a --wait
	Fault    string // why it cannot use the database just now
	Warning  string // trouble that stops no delivery, such as a port that is taken
	Uploads  map[ID]Progress
	Quit     bool // the user has told every resident to quit
}

// Progress is how far an upload has come. Total is zero once it has ended.
type Progress struct {
	ID          ID
	Sent, Total int64
}
