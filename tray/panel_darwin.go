package tray

// #cgo LDFLAGS: -framework Cocoa
import "C"

import (
	"context"
	"sync/atomic"

	"fyne.io/systray"

	"github.com/outbox/outbox/tray/internal/icon"
)

var encodeIcon = icon.PNG

// nameIcon does nothing, since macOS would print the name beside the icon.
func nameIcon(string) {}

func escapeLabel(label string) string  { return label }
func fitTooltip(tooltip string) string { return tooltip }
func findTray() error                  { return nil }

var onReopen atomic.Pointer[func()]

// outboxReopen is called by reopen_darwin.m.
//
//export outboxReopen
func outboxReopen() {
	if reopen := onReopen.Load(); reopen != nil {
		go (*reopen)()
	}
}

// hostIcon gives the main goroutine to the system's event loop until ctx ends.
func hostIcon(ctx context.Context, h host) {
	onReopen.Store(&h.openWindow)
	systray.Run(func() {
		context.AfterFunc(ctx, systray.Quit)
		go h.follow(func() {})
	}, h.stopSending)
}
