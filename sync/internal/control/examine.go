package control

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/engine"
	"github.com/outbox/outbox/sync/internal/link"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// Examine looks the outbox in dir over and probes its backends. It changes nothing, whatever it finds.
func Examine(ctx context.Context, dir home.Dir) queue.Examination {
	exam, err := examineRecords(ctx, dir)
	exam.Err = err
	exam.Sender, exam.Stuck = link.Ask(ctx, dir)
	return exam
}

func examineRecords(ctx context.Context, dir home.Dir) (queue.Examination, error) {
	db, err := store.Inspect(dir)
	if err != nil {
		return queue.Examination{}, err
	}
	defer db.Close()
	c := &Control{dir: dir, db: db, world: engine.World{Now: time.Now}}

	var samples []work.Work
	exam, err := read(ctx, c, func(r *reader) (exam queue.Examination, err error) {
		if exam, err = r.examine(); err == nil {
			samples, err = r.sampleWork(exam.Backends)
		}
		return exam, err
	})
	if err == nil && len(exam.LostBodies) > 0 {
		// An item that finished during the first look has had its file removed with good reason.
		var still []queue.ID
		still, err = read(ctx, c, (*reader).LostBodies)
		exam.LostBodies = slices.DeleteFunc(exam.LostBodies, func(id queue.ID) bool { return !slices.Contains(still, id) })
	}
	if err != nil {
		return queue.Examination{}, err
	}
	exam.Unreached = probeAll(ctx, samples)
	return exam, nil
}

func (r *reader) examine() (exam queue.Examination, err error) {
	if exam.Status, err = r.status(); err != nil {
		return exam, err
	}
	if exam.LostBodies, err = r.LostBodies(); err != nil {
		return exam, err
	}
	jobs, err := r.Jobs()
	exam.Jobs = len(slices.DeleteFunc(jobs, func(job queue.Job) bool { return job.Disabled }))
	return exam, err
}

// sampleWork pairs each backend with its oldest unfinished item, if any, whose TLS options its probe is to use.
func (r *reader) sampleWork(backends []queue.BackendStatus) ([]work.Work, error) {
	samples := make([]work.Work, len(backends))
	for i, backend := range backends {
		samples[i].Backend = backend.Backend
		oldest, err := r.Items(queue.Filter{States: queue.UnfinishedStates, Origin: backend.Origin, Limit: 1})
		if len(oldest) > 0 {
			samples[i].Item = oldest[0]
			samples[i].Payload, err = r.Payload(oldest[0].ID)
		}
		if err != nil {
			return nil, err
		}
	}
	return samples, nil
}

func probeAll(ctx context.Context, samples []work.Work) map[queue.Origin]string {
	var (
		prober    request.Handler
		probing   sync.WaitGroup
		mu        sync.Mutex
		slots     = make(chan struct{}, 32)
		unreached = map[queue.Origin]string{}
	)
	defer prober.DropConnections()
	for _, w := range samples {
		slots <- struct{}{}
		probing.Go(func() {
			defer func() { <-slots }()
			if cause := prober.Probe(ctx, w).Cause; cause != "" {
				mu.Lock()
				defer mu.Unlock()
				unreached[w.Backend.Origin] = cause
			}
		})
	}
	probing.Wait()
	return unreached
}
