package queue

import (
	"strings"
	"time"

	"github.com/outbox/outbox/internal/schedule"
	"github.com/outbox/outbox/internal/text"
)

// Job is a named task, perhaps with a schedule. It has at most one unfinished run, which is its retry record.
type Job struct {
	Name string
	Task
	Schedule schedule.Schedule
	Disabled bool

	NextSlot time.Time
	Again    bool // a slot came, or a run was asked for, while it was running

	LastSuccess time.Time
	LastRun     time.Time
	LastState   State  // as its last run left its item
	LastResult  string // that item's detail

	OverdueAt time.Time // when it will have gone too long without a success
	Overdue   bool
}

// JobStatus is a job with its unfinished run, if it has one.
type JobStatus struct {
	Job
	Run *Item
}

// NextRun is when the job will next run by itself, or zero.
func (j JobStatus) NextRun() time.Time {
	if j.Run != nil && !j.Run.NextAt.IsZero() && (j.NextSlot.IsZero() || j.Run.Reason == RetryAfter || j.Run.NextAt.Before(j.NextSlot)) {
		return j.Run.NextAt
	}
	return j.NextSlot
}

// When says in a few words when the job runs.
func (j Job) When() string {
	switch {
	case j.Disabled:
		return "disabled"
	case !j.Schedule.IsZero():
		return j.Schedule.String()
	case j.Folder != nil:
		return "when a file changes"
	}
	return "when asked"
}

// Next says in a few words when the job runs next, or what its run is waiting for.
func (j JobStatus) Next(now time.Time) string {
	if j.Run != nil && !j.Run.State.NeedsUser() && j.Run.NextAt.IsZero() {
		return strings.ToLower(j.Run.Standing())
	}
	return text.Until(j.NextRun(), now)
}

// Check refuses a job that could not work on any machine.
func (j Job) Check(now time.Time) error {
	if _, err := parseName(j.Name); err != nil {
		return InField("name", err)
	}
	if err := j.Schedule.Check(now); err != nil {
		return InField("schedule", InputError{err})
	}
	return j.Task.Check()
}

// OverdueGrace lets the run that is starting finish before its job is called overdue.
const OverdueGrace = 5 * time.Minute

// Reschedule starts the job's schedule afresh: its first slot is the first after now.
func (j *Job) Reschedule(now time.Time) {
	if j.NextSlot = (time.Time{}); !j.Disabled {
		j.NextSlot = j.Schedule.Next(now, now)
	}
	j.ExpectSuccess(now)
}

// ExpectSuccess gives a scheduled job three slots from now, and at least a day, to succeed in.
func (j *Job) ExpectSuccess(now time.Time) {
	j.Overdue, j.OverdueAt = false, time.Time{}
	if slots := j.Schedule.Upcoming(now, 3); len(slots) == 3 && !j.Disabled {
		j.OverdueAt = latest(slots[2], now.Add(24*time.Hour)).Add(OverdueGrace)
	}
}

// OverdueNote says that the job has stopped succeeding.
func (j Job) OverdueNote(now time.Time) string {
	if j.LastSuccess.IsZero() {
		return "The job " + j.Name + " has never succeeded"
	}
	return "The job " + j.Name + " has not succeeded for " + text.About(now.Sub(j.LastSuccess))
}

// Assign makes the item one that does a task.
func (it *Item) Assign(t Task) {
	if it.Lane = t.Lane(); t.Command != nil {
		it.Subject = t.Command.Subject()
	}
}

// IsRun reports whether the item is a run of a job, and not a request that one has queued.
func (it Item) IsRun() bool { return it.Job != "" && it.Kind != KindRequest }

// File is what a folder job knows of one file.
type File struct {
	URL       string
	Size      int64
	ModTime   int64 // in nanoseconds
	Birth     int64 // what tells it from another file of the same name
	Sum       []byte
	Gone      bool   // it was removed, so whatever takes its name next is another file
	Owned     bool   // what the server has under its name came from it
	Attempted []byte // the Sum of the last version that was sent, with or without an answer

	FirstItem, LastItem ID // its first and its latest upload
}
