package wire

import (
	"net/http"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// Task is what a job or a queued command does. The fields of other kinds are null.
type Task struct {
	Command   []string      `json:"command"`
	Shell     *string       `json:"shell"` // the line that Command gives to a shell
	Stdin     *string       `json:"stdin"`
	EnvFile   *string       `json:"env_file"`
	NeedsPath *string       `json:"needs_path"`
	Retry     *bool         `json:"retry"`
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
	Format    *task.Format  `json:"format"`
	Wrap      *string       `json:"wrap"`
	Folder    *string       `json:"folder"`
	Ignore    []string      `json:"ignore"`
	To        *string       `json:"to"`
	Unmetered bool          `json:"unmetered"`
	OnPower   bool          `json:"on_power"`
}

// NewTask converts a task.
func NewTask(t task.Task) Task {
	out := Task{Unmetered: t.Conditions&queue.Unmetered != 0, OnPower: t.Conditions&queue.OnPower != 0}
	switch a := t.Action.(type) {
	case *task.Command:
		out.Command, out.Dir, out.Env = queue.Convert[string](a.Args), new(string(a.Dir)), queue.Convert[string](a.Env)
		if a.Shell {
			out.Shell = new(a.Line())
		}
		out.Stdin, out.EnvFile = orNull(string(a.Stdin)), orNull(string(a.EnvFile))
		out.NeedsPath, out.Folder, out.Ignore = orNull(string(a.NeedsPath)), orNull(string(a.Folder)), a.Ignore
		out.Timeout, out.Retry = new(task.FormatTimeout(a.Timeout)), new(!a.Once)
		out.OKOn, out.FailOn, out.Needs = a.OKOn, a.FailOn, orNull(a.Needs)
	case *task.Export:
		out.Export, out.Query, out.Cursor, out.To = new(string(a.From)), orNull(a.Query), orNull(a.Cursor), &a.To
		out.Chunk, out.Format, out.Wrap = new(a.ChunkSize()), new(a.BodyFormat()), orNull(a.Wrap)
	case *task.Folder:
		out.Folder, out.Ignore, out.To = new(string(a.Dir)), a.Ignore, &a.To
	}
	return out
}

// TaskDetails is one item that is no request.
type TaskDetails struct {
	Details
	Task
}

// Definition is what a job does, and when.
type Definition struct {
	Name    string     `json:"name"`
	Kind    queue.Kind `json:"kind"`
	Enabled bool       `json:"enabled"`
	Every   *string    `json:"every"`
	Cron    *string    `json:"cron"`
	TZ      *string    `json:"tz"`
	After   *string    `json:"after"`
	Ping    *string    `json:"ping"`
	Task
	Method  *string     `json:"method"` // of an export, as are the headers
	Headers http.Header `json:"headers"`
}

// Job is a job with how it has been going.
type Job struct {
	Definition
	LastSuccessAt *string      `json:"last_success_at"`
	LastRunAt     *string      `json:"last_run_at"`
	LastState     *queue.State `json:"last_state"`
	LastResult    *string      `json:"last_result"`
	NextAt        *string      `json:"next_at"`
	Overdue       bool         `json:"overdue"`
	Item          *Item        `json:"item"`
}

func newDefinition(j task.Job) Definition {
	d := Definition{
		Name: j.Name, Kind: j.Kind(), Enabled: !j.Disabled, Task: NewTask(j.Task),
		Cron: orNull(j.Schedule.Cron), TZ: orNull(j.Schedule.Zone), After: orNull(j.After), Ping: orNull(j.Ping),
	}
	if e, isExport := j.Action.(*task.Export); isExport {
		d.Method, d.Headers = new(e.HTTPMethod()), e.Header
	}
	if j.Schedule.Every > 0 {
		d.Every = new(text.Duration(j.Schedule.Every))
	}
	return d
}

// NewJob converts a job.
func NewJob(j view.Job) Job {
	job := Job{
		Definition: newDefinition(j.Job), LastSuccessAt: stamp(j.LastSuccess), LastRunAt: stamp(j.LastRun),
		LastState: orNull(j.LastState), LastResult: orNull(j.LastResult), NextAt: stamp(j.NextRun()), Overdue: j.Overdue,
	}
	if j.Run != nil {
		job.Item = new(NewItem(*j.Run))
	}
	return job
}
