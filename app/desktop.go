//go:build !nogui

package app

import (
	"github.com/outbox/outbox/app/internal/cli"
	"github.com/outbox/outbox/tray"
)

func newDesktop() cli.Desktop { return tray.Run }
