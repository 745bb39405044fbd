package engine

import (
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// pageSize bounds how many items are in memory when a step must visit very many.
const pageSize = 500

func (p *pass) isDue(t time.Time) bool { return !t.IsZero() && !t.After(p.now) }

func (p *pass) wakeAt(t time.Time) { p.next = earliest(p.next, t) }

// followClock adjusts waits and schedules after a sleep, a clock or zone that was set, or a time with no engine.
func (p *pass) followClock() error {
	jump := p.triggers.clockJump
	if jump < 0 {
		if err := p.tx.ShiftWaits(jump); err != nil {
			return err
		}
	}
	if jump != 0 || p.triggers.started || p.triggers.zoneChanged {
		return p.catchUpJobs()
	}
	return nil
}

// followNetwork has all that waits for a network look again, when there may be a new one.
func (p *pass) followNetwork() error {
	if !p.triggers.networkChanged && !p.triggers.started {
		return nil
	}
	if p.Network.Up() {
		if err := p.tx.EndWaits(queue.Unreachable, p.now); err != nil {
			return err
		}
	}
	return p.tx.CheckAllOutages(p.now, p.triggers.clockJump)
}

// doWhatIsDue expires items, fires slots and ends delays. Mostly none is due, and one look saves three statements.
func (p *pass) doWhatIsDue() error {
	times, err := p.tx.Timetable()
	if err != nil {
		return err
	}
	if times.Bulk {
		if p.bulks, err = p.tx.Bulks(); err != nil {
			return err
		}
	}
	if p.isDue(times.Expiry) {
		if err := p.expire(); err != nil {
			return err
		}
	}
	if p.isDue(times.Job) {
		if err := p.fireSlots(); err != nil {
			return err
		}
	}
	if p.isDue(times.Delay) && !p.draining.Load() {
		return p.tx.EndDueDelays(p.now)
	}
	return nil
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

// planNext finds in the records when the next pass is needed.
func (p *pass) planNext() error {
	if !p.stopping {
		p.tx.ForgetTouches()
	}
	times, err := p.tx.Timetable()
	if !p.draining.Load() {
		p.wakeAt(times.Delay)
	}
	p.wakeAt(times.Expiry)
	p.wakeAt(times.Job)
	p.watchClock = times.Revivable && p.Resident
	p.prune = p.pruneTime(times.Finish, p.settings)
	return err
}
