package engine

import (
	"context"

	"github.com/outbox/outbox/internal/queue"
)

// met reports whether conditions hold. The machine is not asked until some work has any.
func (p *pass) met(conditions queue.Conditions) bool {
	if conditions == 0 {
		return true
	}
	if p.unmet == nil {
		p.needsMachine, p.busy = true, true
		return false
	}
	return conditions&*p.unmet == 0
}

func (e *Engine) watchMachine(ctx context.Context) {
	if e.watchingMachine {
		return
	}
	e.watchingMachine = true
	e.goroutines.Go(func() {
		e.Machine.Watch(ctx, func(unmet queue.Conditions) {
			select {
			case e.conditions <- unmet:
			case <-ctx.Done():
			}
		})
	})
}

func (p *pass) recordConditions() error {
	if !p.triggers.conditionsChanged {
		return nil
	}
	return p.tx.SetUnmet(*p.unmet)
}
