package wire

import (
	"cmp"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// Task is what a job or a queued command does. The fields of other kinds are null.
type Task struct {
	Command   []string      `json:"command"`
	Dir       *string       `json:"dir"`
	Env       []string      `json:"env"`
	Timeout   *string       `json:"timeout"`
	OKOn      []int         `json:"ok_on"`
	FailOn    []int         `json:"fail_on"`
	Needs     *queue.Origin `json:"needs"`
	Export    *string       `json:"export"`
	Query     *string       `json:"query"`
	Cursor    *string       `json:"cursor"`
	Chunk     *int          `json:"chunk"`
	Folder    *string       `json:"folder"`
	Ignore    []string      `json:"ignore"`
	To        *string       `json:"to"`
	Unmetered bool          `json:"unmetered"`
	OnPower   bool          `json:"on_power"`
}

// NewTask converts a task, secrets and all: mask it first.
func NewTask(t queue.Task) Task {
	task := Task{Needs: orNull(t.Needs), Unmetered: t.Conditions&queue.Unmetered != 0, OnPower: t.Conditions&queue.OnPower != 0}
	if c := t.Command; c != nil {
		task.Command, task.Dir, task.Env = queue.Convert[string](c.Args), new(string(c.Dir)), queue.Convert[string](c.Env)
		task.Timeout, task.OKOn, task.FailOn = new(text.Duration(cmp.Or(c.Timeout, queue.DefaultCommandTimeout))), c.OKOn, c.FailOn
	}
	if e := t.Export; e != nil {
		task.Export, task.Query, task.Cursor, task.To = new(string(e.From)), orNull(e.Query), orNull(e.Cursor), &e.To
		task.Chunk = new(cmp.Or(e.Chunk, queue.DefaultChunk))
	}
	if f := t.Folder; f != nil {
		task.Folder, task.Ignore, task.To = new(string(f.Dir)), f.Ignore, &f.To
	}
	return task
}

// TaskDetails is one item that is no request.
type TaskDetails struct {
	Details
	Task
}

// Job is a job with how it has been going.
type Job struct {
	Name    string     `json:"name"`
	Kind    queue.Kind `json:"kind"`
	Enabled bool       `json:"enabled"`
	Every   *string    `json:"every"`
	Cron    *string    `json:"cron"`
	TZ      *string    `json:"tz"`
	Task
	LastSuccessAt *string      `json:"last_success_at"`
	LastRunAt     *string      `json:"last_run_at"`
	LastState     *queue.State `json:"last_state"`
	LastResult    *string      `json:"last_result"`
	NextAt        *string      `json:"next_at"`
	Overdue       bool         `json:"overdue"`
	Item          *Item        `json:"item"`
}

// NewJob converts a job, secrets and all: mask its task first.
func NewJob(j queue.JobStatus) Job {
	job := Job{
		Name: j.Name, Kind: j.Kind(), Enabled: !j.Disabled, Cron: orNull(j.Schedule.Cron), TZ: orNull(j.Schedule.Zone), Task: NewTask(j.Task),
		LastSuccessAt: stamp(j.LastSuccess), LastRunAt: stamp(j.LastRun), LastState: orNull(j.LastState), LastResult: orNull(j.LastResult),
		NextAt: stamp(j.NextRun()), Overdue: j.Overdue,
	}
	if j.Schedule.Every > 0 {
		job.Every = new(text.Duration(j.Schedule.Every))
	}
	if j.Run != nil {
		job.Item = new(NewItem(*j.Run))
	}
	return job
}
