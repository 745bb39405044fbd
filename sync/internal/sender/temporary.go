package sender

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

// shortWait is how long a process that waits for its own items leaves other people's jobs alone.
// Most waits end before such a job would, and would only interrupt it. A longer one must not keep it from running.
const shortWait = 3 * time.Second

// SendWhileWaiting calls wait, and meanwhile sends whenever no other process does. awaited is what wait waits for.
func (s *Sender) SendWhileWaiting(ctx context.Context, awaited []view.Item, wait func(context.Context) error) error {
	var long atomic.Bool
	timer := time.AfterFunc(shortWait, func() {
		long.Store(true)
		if own := s.engine.Load(); own != nil {
			own.RecordsChanged()
		}
	})
	defer timer.Stop()
	skip := func(it queue.Item) bool {
		needed := func(own view.Item) bool { return own.ID == it.ID || own.Group != "" && own.Group == it.Group }
		unsafeToStop := it.AtMostOnce && it.IsRun() // and it may run for hours
		return (!long.Load() || unsafeToStop) &&
			s.DB.Kinds[it.Kind].Pool == queue.KindPool && !slices.ContainsFunc(awaited, needed)
	}
	return s.sendDuring(ctx, role{skip: skip}, wait)
}

// Flush is [Sender.SyncNow], but returns only when all that is due has been tried.
// With no resident, this process does the sending.
func (s *Sender) Flush(ctx context.Context) error {
	if err := s.SyncNow(ctx); err != nil {
		return err
	}
	return s.sendDuring(ctx, role{}, func(ctx context.Context) error {
		if state := s.DB.Feed.AwaitIdle(ctx); state.Fault != "" {
			return errors.New(state.Fault)
		}
		return nil
	})
}

// sendDuring calls fn, and meanwhile sends whenever no other process does.
func (s *Sender) sendDuring(ctx context.Context, as role, fn func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sent := make(chan error, 1)
	go func() {
		sent <- s.send(ctx, as)
		stop()
	}()
	err := fn(ctx)
	if own := s.engine.Load(); own != nil {
		own.Drain(ctx)
	}
	stop()
	return cmp.Or(<-sent, err)
}
