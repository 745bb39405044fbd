package sync

import (
	"context"
	"log/slog"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/control"
	"github.com/outbox/outbox/sync/internal/examine"
)

// Control is the full set of operations behind Outbox's own command line and
// tray. It is not part of the public API: only this module can open one.
type Control = control.Control

// OpenControl opens the outbox in dir for Outbox's own command line and tray.
func OpenControl(dir home.Dir, log *slog.Logger) (*Control, error) { return control.Open(dir, log) }

// Examine looks the outbox in dir over for Outbox's own doctor, and changes nothing.
func Examine(ctx context.Context, dir home.Dir) view.Examination { return examine.Outbox(ctx, dir) }

// Restore fills dir from a backup for Outbox's own command line. It returns how many items have become uncertain.
func Restore(ctx context.Context, dir home.Dir, backup string) (uncertain int, err error) {
	return store.Restore(ctx, dir, backup, time.Now())
}
