// Package icon draws the tray icon: a tray that holds the count, under a mark for the state.
package icon

import (
	"image"
	"image/color"
	"strconv"
	"time"

	"github.com/outbox/outbox/internal/view"
)

// State is what the icon shows besides the count.
type State int

// The states. Where several apply, the icon has the last of them.
const (
	Synced State = iota
	Waiting
	Unreachable
	Held
	Attention
	HeldWithAttention
)

// The colours are dark enough for white digits, and light enough for a black panel.
var styles = map[State]struct {
	colour color.NRGBA
	mark   shape
}{
	Synced:      {color.NRGBA{0x1f, 0x93, 0x4b, 0xff}, tick},
	Waiting:     {color.NRGBA{0x24, 0x74, 0xe8, 0xff}, arrow},
	Unreachable: {color.NRGBA{0xc2, 0x6a, 0x00, 0xff}, cross},
	Held:        {color.NRGBA{0x74, 0x7b, 0x88, 0xff}, bars},
	Attention:   {color.NRGBA{0xe0, 0x31, 0x31, 0xff}, warning},

	HeldWithAttention: {color.NRGBA{0xe0, 0x31, 0x31, 0xff}, warningAndBars},
}

// Icon is all that the picture depends on, so equal icons need no redrawing.
type Icon struct {
	State State
	Count string // empty when nothing is unfinished
}

// For picks the icon for a status.
func For(status view.Status, now time.Time) Icon {
	var icon Icon
	switch n := status.Counts.Unfinished(); {
	case n > 99:
		icon.Count = "99+"
	case n > 0:
		icon.Count = strconv.Itoa(n)
	}
	needsUser := status.Counts.Attention() > 0 || len(status.Overdue) > 0 || status.Sender.Fault != ""
	switch {
	case needsUser && status.Held:
		icon.State = HeldWithAttention
	case needsUser:
		icon.State = Attention
	case status.Held:
		icon.State = Held
	case len(status.Stalled(now)) > 0:
		icon.State = Unreachable
	case icon.Count != "":
		icon.State = Waiting
	}
	return icon
}

// traySize is well above any panel's, whose scaling then smooths the edges.
const traySize = 96

// Image draws the icon.
func (i Icon) Image() *image.NRGBA {
	style, picture := styles[i.State], newPicture(traySize)
	if i.Count == "" {
		picture.fill(rounded(box{0, 0, 1, 1}, 0.5), style.colour)
		picture.fill(style.mark.within(box{0.22, 0.24, 0.56, 0.52}), color.White)
	} else {
		picture.fill(style.mark.within(box{0.24, 0, 0.52, 0.39}), style.colour)
		picture.fill(rounded(box{0, 0.43, 1, 0.57}, 0.13), style.colour)
		picture.write(i.Count, box{0.04, 0.505, 0.92, 0.42})
	}
	picture.removeTranslucency()
	return picture.NRGBA
}

//go:generate go run logo_gen.go ../../../Icon.png

// Logo draws the icon of the program itself.
func Logo(size int) *image.NRGBA {
	picture := newPicture(size)
	picture.fill(rounded(box{0.04, 0.04, 0.92, 0.92}, 0.2), styles[Waiting].colour)
	picture.fill(arrow.within(box{0.32, 0.19, 0.36, 0.42}), color.White)
	picture.fill(outTray.within(box{0.2, 0.54, 0.6, 0.25}), color.White)
	return picture.NRGBA
}
