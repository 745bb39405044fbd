package cli

import (
	"context"

	"github.com/outbox/outbox/app/internal/api"
)

// services is what the resident runs beside its engine.
func (c *cli) services() []func(context.Context) (stop func()) {
	local := &api.Service{Outbox: c.outbox, Dir: c.dir, Log: c.log, Say: func(message string) { c.say("%s", message) }}
	return []func(context.Context) func(){local.Start}
}
