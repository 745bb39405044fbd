//go:build nogui

package app

import "github.com/outbox/outbox/app/internal/cli"

func newDesktop() cli.Desktop { return nil }
