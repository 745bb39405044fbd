package engine

import (
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/retry"
	"github.com/outbox/outbox/sync/internal/work"
)

const (
	// pageSize bounds how many items are in memory when a step must visit very many.
	pageSize = 500
	// drainGrace is how long a draining engine lets an attempt run before it puts it back.
	drainGrace = 5 * time.Second
)

// settleFlights records the outcomes that have come in.
func (p *pass) settleFlights() error {
	var landed []*flight
	for _, f := range p.flights {
		if f.landed {
			landed = append(landed, f)
		}
	}
	// "In a row" means in the order of ending.
	slices.SortFunc(landed, func(a, b *flight) int { return a.ended().Compare(b.ended()) })
	for _, f := range landed {
		if err := p.settle(f); err != nil {
			return err
		}
	}
	return nil
}

func (f *flight) ended() time.Time { return f.work.Item.TriedAt.Add(f.duration) }

func (p *pass) settle(f *flight) error {
	it := f.work.Item
	if found, err := p.tx.Standing(&it); !found || it.State != queue.Running || it.Claim != f.work.Item.Claim {
		return err // cancelled or edited meanwhile
	}
	backend, err := p.backend(it.Origin)
	if err != nil {
		return err
	}

	outcome := f.outcome
	if f.slept && outcome.Verdict == work.Retry && outcome.Status == 0 {
		outcome.Verdict, outcome.What = work.Interrupted, "The computer went to sleep in the middle of a try"
	}
	// One paused item speaks for all that share a credential, and one that has been replaced meanwhile deserves a try.
	if outcome.SharedAuth && (backend.SignedOut != 0 || backend.Credential.Revision != f.work.Backend.Credential.Revision) {
		outcome.Verdict, outcome.Cure = work.Interrupted, ""
	} else if outcome.SharedAuth && it.ReplacedBy == 0 {
		backend.SignedOut = it.ID
	}
	moment := p.moment()
	if err := p.record(it, moment.Item(it, outcome, backend.Backend), outcome, f.duration); err != nil || it.Origin == "" {
		return err
	}
	backend.Backend, backend.changed = moment.Backend(backend.Backend, it.ID, outcome, f.trial), true
	if outcome.HoldsBackend && outcome.RetryAfter > 0 {
		if err := p.tx.Calm(it.Lane); err != nil {
			return err
		}
	}
	return p.trackOutage(it.Route, outcome)
}

// record saves an item as a try has left it, and adds the try to its history.
func (p *pass) record(running, settled queue.Item, o work.Outcome, took time.Duration) error {
	attempt := queue.Attempt{StartedAt: running.TriedAt, Duration: took, Status: o.Status, Output: o.Output, Truncated: o.Truncated}
	if o.Verdict != work.Done {
		attempt.Error = o.What
	}
	if err := p.tx.Record(running, attempt); err != nil {
		return err
	}
	p.settled = append(p.settled, settled)
	if err := p.save(settled); err != nil || !settled.IsRun() {
		return err
	}
	return p.noteRun(settled, o.Verdict)
}

func (p *pass) save(it queue.Item) error {
	if err := p.tx.Update(it); err != nil || it.State != queue.Failed {
		return err
	}
	return p.tx.CancelCorrected(it.Resource, p.now)
}

// findAborts picks the flights that should stop: those whose claim the user has
// voided, those whose conditions have ended, and those that keep a draining engine too long and can be sent again.
func (p *pass) findAborts() error {
	flying := p.flying()
	if len(flying) == 0 || !p.news.poked && !p.news.sensed && !p.draining.Load() {
		return nil
	}
	running, err := p.tx.RunningIDs()
	for _, f := range flying {
		_, current := slices.BinarySearch(running, f.work.Item.ID)
		if deadline := f.work.Item.TriedAt.Add(drainGrace); p.draining.Load() && !f.work.Item.AtMostOnce {
			if current = current && deadline.After(p.now); current {
				p.wakeAt(deadline)
			}
		}
		if !current || !p.met(f.work.Item.Conditions) {
			p.aborts = append(p.aborts, f)
		}
	}
	return err
}

func (p *pass) expire() error {
	for {
		expired, err := p.tx.Expired(p.now, pageSize)
		if len(expired) == 0 {
			return err
		}
		for _, it := range expired {
			it.Expire()
			if err := p.save(it); err != nil {
				return err
			}
		}
	}
}

// recover mends, at the start, what the last run left.
func (p *pass) recover() error {
	if !p.news.started {
		return nil
	}
	// Reviving comes first, so that an item which crashed Outbox for the eighth time stays paused for this run.
	if p.Resident {
		if err := p.each(queue.Paused, p.revive); err != nil {
			return err
		}
	}
	if err := p.each(queue.Running, p.putBack); err != nil {
		return err
	}
	return p.tx.CapWaits(p.settings, p.now) // the clock may have been set back meanwhile
}

func (p *pass) revive(it queue.Item) error {
	// A job's schedule gives it its next try, unless other work waits for it to sign in.
	if backend, err := p.tx.Backend(it.Origin); err != nil || it.Kind != queue.KindRequest && backend.SignedOut != it.ID {
		return err
	}
	return p.tx.Update(p.moment().Revive(it))
}

func (p *pass) putBack(it queue.Item) error {
	backend, err := p.backend(it.Origin)
	if err != nil {
		return err
	}
	return p.record(it, p.moment().Recover(it, backend.Backend), retry.Crash(it.Kind), 0)
}

func (p *pass) each(state queue.State, visit func(queue.Item) error) error {
	for filter := (queue.Filter{States: []queue.State{state}, Limit: pageSize}); ; {
		page, err := p.tx.Items(filter)
		if len(page) == 0 {
			return err
		}
		for _, it := range page {
			if err := visit(it); err != nil {
				return err
			}
			filter.After = it.ID
		}
	}
}
