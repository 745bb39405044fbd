package control

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/command"
	"github.com/outbox/outbox/sync/internal/engine"
	"github.com/outbox/outbox/sync/internal/export"
	"github.com/outbox/outbox/sync/internal/folder"
	"github.com/outbox/outbox/sync/internal/machine"
)

// EnqueueCommand queues a command to run once.
func (c *Control) EnqueueCommand(ctx context.Context, errand queue.Errand) (queue.ID, error) {
	if err := errand.Check(); err != nil {
		return 0, err
	}
	if err := checkHere(ctx, errand.Task); err != nil {
		return 0, err
	}
	it := queue.Item{Label: errand.Label, Group: errand.Group}
	err := c.change(ctx, func(tx *store.Tx, now time.Time) error {
		if err := tx.InsertTask(&it, errand.Task, now); err != nil {
			return err
		}
		return displace(tx, it, errand.Replace, now)
	})
	return it.ID, err
}

// checkHere refuses a task whose program, file or folder this machine lacks.
func checkHere(ctx context.Context, task queue.Task) (err error) {
	switch {
	case task.Command != nil:
		_, err = command.Find(*task.Command)
	case task.Export != nil:
		err = export.Check(ctx, *task.Export)
	case task.Folder != nil:
		err = folder.Check(*task.Folder)
	}
	if err != nil {
		return queue.Invalidf("%w", err)
	}
	return nil
}

// Caveats says which of a task's conditions this machine cannot tell, and so takes as met.
func (c *Control) Caveats(ctx context.Context, task queue.Task) []string {
	if task.Conditions == 0 {
		return nil
	}
	return (machine.System{}.Read(ctx).Unknown & task.Conditions).Caveats()
}

// AddJob adds a job. A schedule's first run is its first slot after now, and a folder is looked through at once.
func (c *Control) AddJob(ctx context.Context, job queue.Job) error {
	job.Name = strings.TrimSpace(job.Name)
	if err := c.checkJob(ctx, job); err != nil {
		return err
	}
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		if twin, err := tx.Job(job.Name); err != nil {
			return err
		} else if twin != nil {
			return queue.InField("name", queue.Invalidf("there is a job named %q already", twin.Name))
		}
		if job.Reschedule(now); job.Folder != nil && !job.Disabled {
			if _, err := tx.NewRun(job, now); err != nil {
				return err
			}
		}
		return tx.PutJob(job)
	})
}

func (c *Control) checkJob(ctx context.Context, job queue.Job) error {
	if err := job.Check(c.now()); err != nil {
		return err
	}
	return checkHere(ctx, job.Task)
}

// EditJob gives the job of that name another task and schedule. A run that was waiting is tried at once.
// An export whose source or destination is now another starts from its beginning.
func (c *Control) EditJob(ctx context.Context, edited queue.Job) error {
	if err := c.checkJob(ctx, edited); err != nil {
		return err
	}
	return c.changeJob(ctx, edited.Name, func(tx *store.Tx, job *queue.Job, now time.Time) error {
		if edited.Kind() != job.Kind() {
			return queue.Invalidf("%s is of the kind %s, and stays so: remove it and add another", job.Name, job.Kind())
		}
		startsOver := job.Export != nil && !job.Export.Continues(*edited.Export)
		if startsOver {
			if err := tx.ForgetCheckpoint(job.Name); err != nil {
				return err
			}
		}
		if job.Folder != nil {
			if err := redirectUploads(tx, job.Name, job.Folder.To, edited.Folder.To, now); err != nil {
				return err
			}
		}
		if job.Task = edited.Task; job.Schedule != edited.Schedule {
			job.Schedule = edited.Schedule
			job.Reschedule(now)
		}
		if err := tx.SetConditions(job.Name, job.Conditions); err != nil {
			return err
		}
		return reassignRun(tx, *job, startsOver, now)
	})
}

// reassignRun gives a job's unfinished run its new task. One that is running goes on with the old, unless that would be wrong.
func reassignRun(tx *store.Tx, job queue.Job, interrupt bool, now time.Time) error {
	old, err := tx.Run(job.Name)
	if old == nil {
		return err
	}
	spec, err := job.Spec()
	if err != nil {
		return err
	}
	run := *old
	if run.Assign(job.Task); run.State != queue.Running || interrupt {
		run.Retry(now)
	}
	if err := tx.Rewrite(*old, run, queue.Payload{Spec: spec}); err != nil {
		return err
	}
	return tx.CheckOutage(run.Origin, now, false)
}

// RunJob has a job run now, as Retry would, and returns its item. If it is running, it goes once more afterwards.
func (c *Control) RunJob(ctx context.Context, name string) (id queue.ID, err error) {
	err = c.changeJob(ctx, name, func(tx *store.Tx, job *queue.Job, now time.Time) error {
		run, err := engine.MakeDue(tx, job, now)
		if id = run.ID; err != nil || run.State == queue.Running || run.Claim == 0 {
			return err
		}
		return retry(tx, run, now)
	})
	return id, err
}

// EnableJob starts or stops a job's schedule, or the watching of its folder. Stopping also cancels a run that is waiting.
func (c *Control) EnableJob(ctx context.Context, name string, enabled bool) error {
	return c.changeJob(ctx, name, func(tx *store.Tx, job *queue.Job, now time.Time) error {
		if job.Disabled != enabled {
			return nil
		}
		job.Disabled, job.Again = !enabled, false
		job.Reschedule(now)
		run, err := tx.Run(job.Name)
		if run == nil || enabled || run.State == queue.Running {
			return err
		}
		run.Cancel(now)
		return tx.Update(*run)
	})
}

// RemoveJob deletes a job and cancels its run. The uploads that a folder has queued stay.
func (c *Control) RemoveJob(ctx context.Context, name string) error {
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		job, err := findJob(tx.Snapshot, name)
		if err != nil {
			return err
		}
		run, err := tx.Run(job.Name)
		if run != nil {
			run.Cancel(now)
			err = tx.Update(*run)
		}
		if err != nil {
			return err
		}
		return tx.DeleteJob(job.Name)
	})
}

// Jobs lists the jobs by name, secrets included.
func (c *Control) Jobs(ctx context.Context) ([]queue.JobStatus, error) {
	return read(ctx, c, func(r *reader) ([]queue.JobStatus, error) {
		jobs, err := r.Jobs()
		statuses := make([]queue.JobStatus, len(jobs))
		for i := 0; i < len(jobs) && err == nil; i++ {
			statuses[i], err = r.jobStatus(jobs[i])
		}
		return statuses, err
	})
}

// Job returns one job, secrets included, with its latest runs, newest first.
func (c *Control) Job(ctx context.Context, name string) (status queue.JobStatus, runs []queue.Item, err error) {
	runs, err = read(ctx, c, func(r *reader) ([]queue.Item, error) {
		job, err := findJob(r.Snapshot, name)
		if err != nil {
			return nil, err
		}
		if status, err = r.jobStatus(*job); err != nil {
			return nil, err
		}
		return r.explainAll(r.LatestRuns(job.Name, 10))
	})
	return status, runs, err
}

func (r *reader) jobStatus(job queue.Job) (status queue.JobStatus, err error) {
	status.Job = job
	if status.Run, err = r.Run(job.Name); status.Run != nil {
		*status.Run, err = r.explain(*status.Run)
	}
	return status, err
}

func findJob(s store.Snapshot, name string) (*queue.Job, error) {
	job, err := s.Job(strings.TrimSpace(name))
	if job == nil && err == nil {
		err = fmt.Errorf("%w named %q", queue.ErrNoJob, name)
	}
	return job, err
}

func (c *Control) changeJob(ctx context.Context, name string, fn func(*store.Tx, *queue.Job, time.Time) error) error {
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		job, err := findJob(tx.Snapshot, name)
		if err != nil {
			return err
		}
		if err := fn(tx, job, now); err != nil {
			return err
		}
		return tx.PutJob(*job)
	})
}
