//go:build windows || darwin

package tray

import (
	"image"
	"runtime"
	"strings"

	"fyne.io/systray"

	"github.com/outbox/outbox/tray/internal/icon"
)

func encodeIcon(picture *image.NRGBA) []byte {
	if runtime.GOOS == "windows" {
		return icon.ICO(picture)
	}
	return icon.PNG(picture)
}

// nameIcon does nothing, since macOS would print the name beside the icon.
func nameIcon(string) {}

func escapeLabel(label string) string {
	if runtime.GOOS == "windows" { // a single ampersand would mark a keyboard shortcut
		return strings.ReplaceAll(label, "&", "&&")
	}
	return label
}

func findTray() error { return nil }

// hostIcon gives the main goroutine to the system's event loop while follow runs.
func hostIcon(follow func(publish func())) {
	systray.Run(func() {
		go func() {
			defer systray.Quit()
			follow(func() {})
		}()
	}, nil)
}
