package engine

import (
	"context"

	"github.com/outbox/outbox/internal/queue"
)

// met reports whether conditions hold. The machine is not asked until some work has any.
func (p *pass) met(conditions queue.Conditions) bool {
	if conditions != 0 && p.unmet == nil {
		p.wantsSense, p.busy = true, true
		return false
	}
	return conditions == 0 || conditions&*p.unmet == 0
}

func (e *Engine) sense(ctx context.Context) {
	if e.sensing {
		return
	}
	e.sensing = true
	e.goroutine.Go(func() {
		e.Machine.Watch(ctx, func(unmet queue.Conditions) {
			select {
			case e.readings <- unmet:
			case <-ctx.Done():
			}
		})
	})
}

func (p *pass) recordConditions() error {
	if !p.news.sensed {
		return nil
	}
	return p.tx.SetUnmet(*p.unmet)
}
