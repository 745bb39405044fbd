package cli

import (
	"context"

	"github.com/outbox/outbox/app/internal/api"
	"github.com/outbox/outbox/app/internal/report"
)

// services is what the resident runs beside its engine.
func (c *cli) services() []func(context.Context) (stop func()) {
	local := &api.Service{Outbox: c.outbox, Dir: c.dir, Log: c.log, Say: c.session().Say}
	if c.logToStderr {
		local.Say = func(string) {} // it logs the same
	}
	notices := &report.NoticeCommand{Outbox: c.outbox, Log: c.log}
	return []func(context.Context) func(){local.Start, notices.Start}
}
