//go:build !windows && !darwin

package tray

import (
	"strings"
	"sync"

	"fyne.io/systray"

	"github.com/outbox/outbox/tray/internal/bus"
	"github.com/outbox/outbox/tray/internal/icon"
)

var (
	encodeIcon = icon.PNG
	nameIcon   = systray.SetTitle
	// A single underscore would mark a keyboard shortcut.
	escapeLabel = strings.NewReplacer("_", "__").Replace
)

// findTray returns errNoTray if one may yet come, and another error if none can.
func findTray() error {
	conn, err := bus.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	var present bool
	err = conn.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, "org.kde.StatusNotifierWatcher").Store(&present)
	if err == nil && !present {
		return errNoTray
	}
	return err
}

// hostIcon runs follow, which calls publish once it has drawn. Drawing and
// starting on one goroutine matters: systray loses what is set while it starts.
func hostIcon(follow func(publish func())) {
	start, _ := systray.RunWithExternalLoop(nil, nil) // the icon goes with the process
	follow(sync.OnceFunc(start))
}
