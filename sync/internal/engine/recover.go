package engine

import "github.com/outbox/outbox/internal/queue"

// recoverAtStart mends what the last run left.
func (p *pass) recoverAtStart() error {
	if !p.triggers.started {
		return nil
	}
	// Reviving comes first, so that an item which crashed Outbox for the eighth time stays paused for this run.
	if p.Resident {
		if err := p.each(queue.Paused, p.reviveAtStart); err != nil {
			return err
		}
	}
	if err := p.each(queue.Running, p.recordCrash); err != nil {
		return err
	}
	return p.tx.CapWaits(p.settings, p.kinds, p.now) // the clock may have been set back meanwhile
}

func (p *pass) recordCrash(it queue.Item) error {
	backend, err := p.backend(it.Origin)
	if err != nil {
		return err
	}
	rules := p.rules()
	return p.record(it, rules.Recover(it, backend.Backend), rules.Crash(it.Kind), 0)
}

func (p *pass) each(state queue.State, visit func(queue.Item) error) error {
	filter := queue.Filter{States: []queue.State{state}, Limit: pageSize}
	for {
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
