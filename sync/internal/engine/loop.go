package engine

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/bell"
	"github.com/outbox/outbox/sync/internal/alarm"
	"github.com/outbox/outbox/sync/internal/work"
)

// Run works until ctx ends, then puts back what is under way. It calls ready
// once it has recovered from the last run, and ends if that fails.
func (e *Engine) Run(ctx context.Context, ready func() error) error {
	defer close(e.stopped)
	wakeUp, err := alarm.New()
	if err != nil {
		return err
	}
	defer wakeUp.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.goroutine.Go(func() {
		if err := e.Network.Watch(ctx, e.rewired.Ring); err != nil {
			e.Log.Warn("network changes will be noticed only by probes", "error", err)
		}
	})

	e.startKeepers(ctx)
	e.pass(ctx)
	if err = ready(); err == nil {
		l := loop{Engine: e, alarm: wakeUp, clockCheck: time.NewTimer(alarm.CheckEvery)}
		defer l.clockCheck.Stop()
		for e.news.poked = true; ctx.Err() == nil; {
			l.sleep(ctx, e.pass(ctx))
		}
	}

	cancel()
	e.goroutine.Wait()
	e.collectLandings()
	e.draining.Store(true)
	if len(e.flights) > 0 || e.rider != nil {
		e.pass(ctx) // if this fails, the next start takes them for a crash's
	}
	e.dropConnections()
	return err
}

func (e *Engine) startKeepers(ctx context.Context) {
	for _, handler := range e.Handlers {
		if keeper, ok := handler.(work.Keeper); ok && e.Resident {
			news := work.News{Changed: bell.New(), Woke: bell.New()}
			e.keepers = append(e.keepers, news)
			e.goroutine.Go(func() { keeper.Keep(ctx, news) })
		}
	}
}

// loop is the part of the engine that waits between passes.
type loop struct {
	*Engine
	alarm      *alarm.Alarm
	armed      time.Time
	clockCheck *time.Timer
	askers     []chan struct{}
}

// sleep returns when there is reason for another pass.
func (l *loop) sleep(ctx context.Context, after agenda) {
	if after.idle {
		for _, asker := range l.askers {
			close(asker)
		}
		l.askers = nil
	}
	l.arm(after)
	for {
		select {
		case <-l.clockCheck.C:
			if !l.noticeJump() {
				l.clockCheck.Reset(alarm.CheckEvery)
				continue
			}
		case <-l.alarm.C:
			l.armed = time.Time{}
		case <-l.poked:
			l.news.poked = true
		case l.rider = <-l.riders:
			l.news.poked = true
		case asker := <-l.idleAsks:
			l.askers, l.news.poked = append(l.askers, asker), true
		case <-l.rewired:
			l.rewire()
		case f := <-l.landings:
			f.landed = true
			l.collectLandings()
		case p := <-l.reports:
			p.reported = true
		case unmet := <-l.readings:
			l.unmet, l.news.sensed = &unmet, true
		case err := <-l.pruned:
			l.endPruning(err)
		case <-ctx.Done():
		}
		return
	}
}

func (l *loop) arm(after agenda) {
	// Go's timers stand still while the machine sleeps. Pruning can wait for that; nothing else can.
	if after.next.IsZero() {
		l.clockCheck.Stop()
	} else {
		l.clockCheck.Reset(alarm.CheckEvery)
	}
	at := earliest(after.next, after.prune)
	switch {
	case at.IsZero():
		l.alarm.Clear()
	case !at.Equal(l.armed) || after.jumped:
		l.alarm.Set(at.Sub(l.Now()))
	}
	l.armed = at
}

// noticeJump reports whether the machine has slept or its clock was set.
func (e *Engine) noticeJump() bool {
	jump := e.drift.Jump(e.Now())
	if jump == 0 {
		return false
	}
	e.Log.Info("the clock jumped", "by", jump.Round(time.Second))
	e.news.jump += jump
	for _, f := range e.flights {
		f.slept = f.slept || jump > 0
	}
	for _, keeper := range e.keepers {
		keeper.Woke.Ring()
	}
	e.rewire()
	return true
}

// rewire gives up on what was begun on a network that may be gone.
func (e *Engine) rewire() {
	e.news.rewired = true
	e.dropConnections()
	for route, p := range e.probes {
		p.cancel()
		delete(e.probes, route)
	}
}

// earliest returns the earlier of two times, where the zero time means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
