package task

import (
	"time"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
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
	LastState   queue.State // as its last run left its item
	LastResult  string      // that item's detail

	OverdueAt time.Time // when it will have gone too long without a success
	Overdue   bool
}

// Check refuses a job that could not work on any machine.
func (j Job) Check(now time.Time) error {
	if _, err := queue.ParseName(j.Name); err != nil {
		return queue.InField("name", err)
	}
	if err := j.Schedule.Check(now); err != nil {
		return queue.InField("schedule", queue.Invalidf("%w", err))
	}
	return j.Task.Check()
}

// ScheduleFields is [Action.Fields] for the job's schedule.
func (j *Job) ScheduleFields() []config.Setting {
	interval := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return text.Duration(d)
	}
	oneLine := func(s string) (string, error) { return text.Line(s), nil }
	return []config.Setting{
		config.Bind("every", &j.Schedule.Every, config.Optional(text.ParseDuration), interval),
		config.Bind("cron", &j.Schedule.Cron, oneLine, config.Verbatim),
		config.Bind("tz", &j.Schedule.Zone, parseText, config.Verbatim),
	}
}

// OverdueGrace lets the run that is starting finish before its job is called overdue.
const OverdueGrace = 5 * time.Minute

// Reschedule starts the job's schedule afresh: its first slot is the first after now.
func (j *Job) Reschedule(now time.Time) {
	j.NextSlot = time.Time{}
	if !j.Disabled {
		j.NextSlot = j.Schedule.Next(now, now)
	}
	j.ExpectSuccess(now)
}

// ExpectSuccess gives a scheduled job three slots from now, and at least a day, to succeed in.
func (j *Job) ExpectSuccess(now time.Time) {
	j.Overdue, j.OverdueAt = false, time.Time{}
	slots := j.Schedule.Upcoming(now, 3)
	if len(slots) == 3 && !j.Disabled {
		j.OverdueAt = now.Add(max(slots[2].Sub(now), 24*time.Hour) + OverdueGrace)
	}
}
