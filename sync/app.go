package sync

import (
	"log/slog"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/sync/internal/control"
)

// Control is the full set of operations behind Outbox's own command line and
// tray. It is not part of the public API: only this module can open one.
type Control = control.Control

// OpenControl opens the outbox in dir for Outbox's own command line and tray.
func OpenControl(dir home.Dir, log *slog.Logger) (*Control, error) { return control.Open(dir, log) }
