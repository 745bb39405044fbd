package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/work"
)

// maxFlights bounds the attempts under way over all backends, and with them sockets and memory.
const maxFlights = 512

// progressEvery is how often an upload's progress is passed on.
const progressEvery = 200 * time.Millisecond

// flight is an attempt, from its claim until its outcome is recorded.
type flight struct {
	work   work.Work
	trial  bool // it goes through an open breaker
	cancel context.CancelFunc
	slept  bool // the machine went to sleep under it
	landed bool

	// These are set by its own goroutine, and read once it has landed.
	outcome  work.Outcome
	duration time.Duration
}

func (e *Engine) takeOff(ctx context.Context, f *flight) {
	id := f.work.Item.ID
	e.flights[id] = f
	ctx, f.cancel = context.WithCancel(ctx)
	start := time.Now()
	const ended = math.MaxInt64
	var reported atomic.Int64
	f.work.Progress = func(sent, total int64) {
		if last, tick := reported.Load(), int64(time.Since(start)/progressEvery); tick > last && reported.CompareAndSwap(last, tick) {
			e.Observer.Progress(queue.Progress{ID: id, Sent: sent, Total: total})
		}
	}
	f.work.Save = func(checkpoint []byte) error {
		return e.DB.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.PutCheckpoint(f.work.Item, checkpoint) })
	}
	e.goroutine.Go(func() {
		defer f.cancel()
		f.outcome = e.attempt(ctx, f.work)
		f.duration = time.Since(start)
		if reported.Swap(ended) > 0 {
			e.Observer.Progress(queue.Progress{ID: id})
		}
		e.landings <- f
	})
}

// attempt keeps a handler's panic to the item that caused it.
func (e *Engine) attempt(ctx context.Context, w work.Work) (outcome work.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = work.Reject(text.Line(queue.MaskURLsIn(fmt.Sprintf("Its handler panicked: %v", cause))), "")
			outcome.MayHaveArrived = true
		}
	}()
	return e.Handlers[w.Item.Kind].Attempt(ctx, w)
}

// collectLandings takes in all the flights that have ended, so that they share a commit.
func (e *Engine) collectLandings() {
	for range len(e.landings) {
		(<-e.landings).landed = true
	}
}

// flying lists the flights that have not ended.
func (e *Engine) flying() []*flight {
	var flying []*flight
	for _, f := range e.flights {
		if !f.landed {
			flying = append(flying, f)
		}
	}
	return flying
}

func (e *Engine) logResult(ctx context.Context, it queue.Item) {
	level := slog.LevelInfo
	if it.State == queue.Done {
		level = slog.LevelDebug
	}
	e.Log.Log(ctx, level, "tried", "id", it.ID, "state", it.State, "attempts", it.Attempts, "detail", it.Detail)
}
