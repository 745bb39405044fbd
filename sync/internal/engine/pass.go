package engine

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/retry"
)

// agenda is what a pass leaves for later.
type agenda struct {
	next   time.Time // when work can next go on by itself
	prune  time.Time
	idle   bool // nothing is under way or about to be
	jumped bool
}

// pass is one transaction. It changes nothing in the engine until that has
// committed, so after a failure the next pass can do the same work again.
type pass struct {
	*Engine
	agenda
	tx       *store.Tx
	now      time.Time
	settings queue.Settings
	backends map[queue.Origin]*trackedBackend
	outages  map[queue.Route]*queue.Outage

	busy       bool               // something will start or end in a moment
	wantsSense bool               // work with conditions has come up
	running    map[queue.Kind]int // the jobs under way, of each kind
	settled    []queue.Item
	takeOffs   []*flight
	aborts     []*flight
	launches   []*probe
}

type trackedBackend struct {
	queue.Backend
	changed bool
}

func (e *Engine) pass(ctx context.Context) agenda {
	e.noticeJump()
	p := &pass{Engine: e, backends: map[queue.Origin]*trackedBackend{}}
	p.jumped = e.news.jump != 0
	if err := p.commit(context.WithoutCancel(ctx)); err != nil {
		// Results wait in memory and nothing new starts, so a full disk causes no resends.
		if e.faults++; e.faults == 1 {
			e.Log.Error("nothing can be sent", "error", err)
		}
		e.Observer.Passed(err)
		return agenda{next: e.Now().Add(time.Duration(min(e.faults, 30)) * time.Second), idle: len(e.flying()) == 0}
	}
	p.act(ctx)
	e.Observer.Passed(nil)
	return p.agenda
}

func (p *pass) commit(ctx context.Context) error {
	if p.rider == nil {
		return p.DB.Write(ctx, p.run)
	}
	errs := p.DB.WriteEach(ctx, p.rider.change, p.run)
	p.rider.done <- errs[0]
	p.rider = nil
	return errs[1]
}

func (p *pass) run(tx *store.Tx) (err error) {
	p.tx, p.now = tx, p.Now().Truncate(time.Millisecond)
	if p.settings, err = tx.Settings(); err != nil {
		return err
	}
	for _, step := range []func() error{
		p.recover, p.followClock, p.readOutages, p.settleFlights, p.settleProbes,
		p.recordConditions, p.findAborts, p.keepTimes, p.rereadOutages, p.refreshSignOuts, p.dispatch, p.saveBackends, p.plan,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// act carries out what the pass has committed to.
func (p *pass) act(ctx context.Context) {
	if p.faults > 0 {
		p.Log.Info("the database works again")
	}
	if p.news.started {
		p.startPruning(ctx, p.settings)
	}
	if p.wantsSense {
		p.sense(ctx)
	}
	for i := 0; i < len(p.keepers) && p.news.poked; i++ {
		p.keepers[i].Changed.Ring()
	}
	p.news, p.faults = news{}, 0
	for _, it := range p.settled {
		p.logResult(ctx, it)
	}
	for id, f := range p.flights {
		if f.landed {
			delete(p.flights, id)
		}
	}
	for route, probe := range p.probes {
		if probe.reported {
			delete(p.probes, route)
		}
	}
	for _, f := range p.aborts {
		f.cancel()
	}
	for _, f := range p.takeOffs {
		p.takeOff(ctx, f)
	}
	for _, probe := range p.launches {
		p.launch(ctx, probe)
	}
	if !p.prune.IsZero() && !p.prune.After(p.now) {
		p.startPruning(ctx, p.settings)
	}
	if p.pruning {
		p.prune = time.Time{}
	}
	p.idle = !p.busy && len(p.probes) == 0 && !p.awaitsFlights()
}

// awaitsFlights reports whether a flush should wait for what is under way.
// Beside a resident it does not sit through a long job, which goes on without it.
func (p *pass) awaitsFlights() (awaits bool) {
	for _, f := range p.flights {
		it := &f.work.Item
		if it.Kind == queue.KindRequest || !p.Resident {
			return true
		}
		if patience := it.TriedAt.Add(drainGrace); patience.After(p.now) {
			p.wakeAt(patience)
			awaits = true
		}
	}
	return awaits
}

func (p *pass) moment() retry.Moment {
	return retry.Moment{Now: p.now, Settings: p.settings, Dice: retry.Dice(p.Random())}
}

func (p *pass) wakeAt(t time.Time) { p.next = earliest(p.next, t) }

// backend reads an origin's record once for the whole pass.
func (p *pass) backend(origin queue.Origin) (*trackedBackend, error) {
	if p.backends[origin] == nil {
		backend, err := p.tx.Backend(origin)
		if err != nil {
			return nil, err
		}
		p.backends[origin] = &trackedBackend{Backend: backend}
	}
	return p.backends[origin], nil
}

// refreshSignOuts ends those whose item this very pass has put back in line.
func (p *pass) refreshSignOuts() error {
	for _, backend := range p.backends {
		if backend.SignedOut == 0 {
			continue
		}
		if it, err := p.tx.Item(backend.SignedOut); err != nil {
			return err
		} else if it.State != queue.Paused {
			backend.SignedOut = 0
		}
	}
	return nil
}

func (p *pass) saveBackends() error {
	for _, backend := range p.backends {
		if backend.changed {
			if err := p.tx.PutBackend(backend.Backend); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) followClock() error {
	if p.news.jump < 0 {
		if err := p.tx.ShiftWaits(p.news.jump); err != nil {
			return err
		}
	}
	if p.news.jump != 0 || p.news.started {
		if err := p.catchUpJobs(); err != nil {
			return err
		}
	}
	if !p.news.rewired && !p.news.started {
		return nil
	}
	if p.Network.Up() {
		if err := p.tx.EndWaits(queue.Unreachable, p.now); err != nil {
			return err
		}
	}
	return p.tx.CheckAllOutages(p.now, p.news.jump)
}

// keepTimes does what has come due. Mostly nothing has, and one look saves three statements.
func (p *pass) keepTimes() error {
	times, err := p.tx.Timetable()
	due := func(t time.Time) bool { return err == nil && !t.IsZero() && !t.After(p.now) }
	if due(times.Expiry) {
		err = p.expire()
	}
	if due(times.Job) {
		err = p.fireSlots()
	}
	if due(times.Wake) && !p.draining.Load() {
		err = p.tx.WakeDue(p.now)
	}
	return err
}

// plan arms the next wake-up from the records.
func (p *pass) plan() error {
	if len(p.outages) > 0 {
		if err := p.tx.EndIdleOutages(); err != nil {
			return err
		}
	}
	times, err := p.tx.Timetable()
	if !p.draining.Load() {
		p.wakeAt(times.Wake)
	}
	p.wakeAt(times.Expiry)
	p.wakeAt(times.Job)
	p.prune = p.pruneTime(times.Finish, p.settings)
	return err
}
