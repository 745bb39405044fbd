package window

import (
	"fyne.io/fyne/v2"
	driver "fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// entry is a text field that never traps the keyboard: Tab leaves it, and the window's shortcuts work in it.
type entry struct {
	widget.Entry
	w *Window

	onPaste func(content string) (taken bool) // if set, is offered what is pasted first
}

func newEntry(w *Window) *entry {
	e := &entry{w: w}
	e.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	e.ExtendBaseWidget(e)
	return e
}

func newTextArea(w *Window, rows int) *entry {
	e := newEntry(w)
	e.MultiLine, e.TextStyle.Monospace = true, true
	e.SetMinRowsVisible(rows)
	return e
}

func (*entry) AcceptsTab() bool { return false }

func (e *entry) TypedShortcut(shortcut fyne.Shortcut) {
	if paste, is := shortcut.(*fyne.ShortcutPaste); is && e.onPaste != nil && e.onPaste(paste.Clipboard.Content()) {
		return
	}
	e.Entry.TypedShortcut(shortcut)
	if _, custom := shortcut.(*driver.CustomShortcut); custom {
		if canvas, ok := e.w.Canvas().(fyne.Shortcutable); ok {
			canvas.TypedShortcut(shortcut)
		}
	}
}
