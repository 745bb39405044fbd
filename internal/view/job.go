package view

import (
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

// Job is a job with its unfinished run, if it has one.
type Job struct {
	task.Job
	Run *Item

	secretTask task.Task
}

// NewJob makes the view of a job.
func NewJob(stored task.Job, run *Item) Job {
	j := Job{Job: stored, Run: run, secretTask: stored.Task}
	j.Task = stored.Masked()
	return j
}

// Revealed returns the job with the secrets in its task. Only such a job may be edited and saved.
func (j Job) Revealed() Job {
	j.Task = j.secretTask.Clone()
	return j
}

// NextRun is when the job will next run by itself, or zero.
func (j Job) NextRun() time.Time {
	if j.Run == nil || j.Run.NextAt.IsZero() {
		return j.NextSlot
	}
	if j.NextSlot.IsZero() || j.Run.Reason == queue.RetryAfter || j.Run.NextAt.Before(j.NextSlot) {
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
		return j.Schedule.Describe()
	case j.Watches():
		return "when a file changes"
	}
	return "when asked"
}

// Next says in a few words when the job runs next, or what its run is waiting for.
func (j Job) Next(now time.Time) string {
	if j.Run != nil && !j.Run.State.NeedsUser() && j.Run.NextAt.IsZero() {
		return strings.ToLower(j.Run.Standing())
	}
	return text.Until(j.NextRun(), now)
}

// OverdueNote says that the job has stopped succeeding.
func (j Job) OverdueNote(now time.Time) string {
	if j.LastSuccess.IsZero() {
		return "The job " + j.Name + " has never succeeded"
	}
	return "The job " + j.Name + " has not succeeded for " + text.About(now.Sub(j.LastSuccess))
}
