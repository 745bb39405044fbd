package engine

import (
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/work"
)

// fireSlots makes each job whose slot has come due, once, however many slots it has missed.
func (p *pass) fireSlots() error {
	jobs, err := p.tx.DueJobs(p.now)
	for _, job := range jobs {
		if !job.OverdueAt.IsZero() && !job.OverdueAt.After(p.now) {
			job.Overdue, job.OverdueAt = true, time.Time{}
		}
		if !job.NextSlot.IsZero() && !job.NextSlot.After(p.now) {
			job.NextSlot = job.Schedule.Next(job.NextSlot, p.now)
			if _, err := MakeDue(p.tx, &job, p.now); err != nil {
				return err
			}
			if err := p.hurryTrial(job.Lane().Origin); err != nil {
				return err
			}
		}
		if err := p.tx.PutJob(job); err != nil {
			return err
		}
	}
	return err
}

// hurryTrial ends a cool-down, since a slot runs its job whatever that was waiting for.
func (p *pass) hurryTrial(origin queue.Origin) error {
	backend, err := p.backend(origin)
	if err == nil && backend.Breaker.TrialAt.After(p.now) {
		backend.Breaker.TrialAt, backend.changed = p.now, true
	}
	return err
}

// MakeDue is what a slot does to a job: its one unfinished run becomes due, and is
// made if there is none. A job that is running goes once more afterwards. The caller saves the job.
func MakeDue(tx *store.Tx, job *queue.Job, now time.Time) (queue.Item, error) {
	run, err := tx.Run(job.Name)
	switch {
	case err != nil:
		return queue.Item{}, err
	case run == nil:
		job.Again = false // it may be left from a run that was cancelled
		return tx.NewRun(*job, now)
	case run.State == queue.Running:
		job.Again = true
		return *run, nil
	case run.NextAt.After(now) && (run.Reason == queue.RetryAfter || run.State == queue.Paused):
		run.SleepUntil(run.NextAt, queue.RetryAfter)
	case run.State != queue.Pending || run.Asleep:
		run.MakeDue(now)
	}
	if err := tx.Update(*run); err != nil {
		return *run, err
	}
	return *run, tx.CheckOutage(run.Origin, now, false)
}

// noteRun tells a job how its run has ended.
func (p *pass) noteRun(run queue.Item, verdict work.Verdict) error {
	job, err := p.tx.Job(run.Job)
	if job == nil {
		return err
	}
	if verdict != work.Unreachable && verdict != work.Interrupted {
		job.LastRun, job.LastState, job.LastResult = p.now, run.State, run.Detail
	}
	if run.State == queue.Done {
		job.LastSuccess = p.now
		job.ExpectSuccess(p.now)
	}
	if job.Disabled && run.State == queue.Pending && verdict == work.Retry {
		run.Finish(queue.Cancelled, strings.TrimSuffix(run.Detail, ".")+"; the job is disabled, so it is not tried again.", p.now)
		if err := p.tx.Update(run); err != nil {
			return err
		}
	}
	if job.Again {
		job.Again = false
		if _, err := MakeDue(p.tx, job, p.now); err != nil {
			return err
		}
	}
	return p.tx.PutJob(*job)
}

// catchUpJobs allows for time that has passed with no engine to see it.
func (p *pass) catchUpJobs() error {
	jobs, err := p.tx.Jobs()
	for _, job := range jobs {
		grace := p.now.Add(queue.OverdueGrace)
		switch {
		// A clock set back repeats no slot. But one that goes back by days was wrong, and must not stop the job for that long.
		case job.NextSlot.Sub(job.Schedule.Next(p.now, p.now)) > 48*time.Hour:
			job.Reschedule(p.now)
		case !job.OverdueAt.IsZero() && job.OverdueAt.Before(grace):
			job.OverdueAt = grace // its catch-up run may succeed
		default:
			continue
		}
		if err := p.tx.PutJob(job); err != nil {
			return err
		}
	}
	return err
}
