package task

import (
	"time"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/schedule"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/text"
)

// Job is a named task, perhaps with a schedule. It has at most one unfinished run, which is its retry record.
type Job struct {
	Name string
	Task
	Schedule schedule.Schedule
	Disabled bool
	// After names a job, each success of which starts this one.
	After string
	// Ping is a monitor's URL, which hears when a run begins, succeeds and fails. All but its origin is a secret.
	Ping string
	// Source identifies the crontab line that it came from, so that it is not imported again even after an edit.
	Source string

	Seen     string // the fingerprint of a command's folder when it last started a run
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
	if _, err := config.Optional(parseDestination)(j.Ping); err != nil {
		return queue.InField("ping", queue.Invalidf("%s: %w", queue.Field("ping"), err))
	}
	return j.Task.Check()
}

// OptionFields is [Action.Fields] for what a job of any kind may have. Each is empty unless it is set.
func (j *Job) OptionFields() []config.Setting {
	return []config.Setting{
		config.Bind("after", &j.After, parseText, config.Verbatim),
		config.Bind("ping", &j.Ping, config.Optional(parseDestination), config.Verbatim),
	}
}

// Trigger is the folder whose changes start the job's command. Its Dir is empty if there is none.
func (j Job) Trigger() Folder {
	if command, ok := j.Action.(*Command); ok {
		return Folder{Dir: command.Folder, Ignore: command.Ignore}
	}
	return Folder{}
}

// Masked returns the job with its secrets hidden.
func (j Job) Masked() Job {
	j.Task = j.Task.Masked()
	if u, err := queue.ParseURL(j.Ping); err == nil {
		j.Ping = string(queue.OriginOf(u)) + "/" + secret.Mask
	}
	return j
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

// Import is a set of jobs to add.
type Import struct {
	Jobs   []Job
	Rename bool // their names were made up, so one that is taken gets a number
	DryRun bool
}
