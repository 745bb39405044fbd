package tray

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"fyne.io/systray"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync"
	"github.com/outbox/outbox/tray/internal/remedy"
)

const (
	menuNotes = 4   // lines that say why work waits
	menuItems = 5   // items and jobs that need the user
	maxLabel  = 100 // characters
)

// menu has all its entries from the start, and hides those that it does not need.
// Building it afresh would close it under the user's pointer.
type menu struct {
	summary, more                    *entry
	notes                            [menuNotes]*entry
	waitNotes                        atomic.Int64 // as in the last glance
	items                            [menuItems]submenu
	syncNow, retryAll, hold, release *entry
}

// submenu shows a concern.
type submenu struct {
	name, detail *entry
	shown        atomic.Pointer[concern]
}

func newMenu(ctx context.Context, outbox *sync.Control, log *slog.Logger, open func(desktop.Place), quit func()) *menu {
	report := func(err error) {
		if err != nil {
			log.Error("a menu action failed", "error", err)
		}
	}
	retryAll := remedy.Retry(queue.Selection{Filter: queue.Filter{States: queue.AttentionStates}})
	add := func(label string, clicked func()) *entry { return newEntry(ctx, systray.AddMenuItem, label, clicked) }

	// The lines that only inform open the window, since disabled ones are hard to read.
	m := &menu{summary: add("Outbox", func() { open(desktop.Place{Page: desktop.Queue}) })}
	for i := range m.notes {
		m.notes[i] = add("", func() {
			if int64(i) < m.waitNotes.Load() {
				open(desktop.Place{Page: desktop.Backends})
			} else {
				open(desktop.Place{Page: desktop.Jobs})
			}
		})
	}
	for i := range m.items {
		e := &m.items[i]
		e.shown.Store(&concern{retry: remedy.Run()}) // a panel can click what is hidden
		details := func() { open(e.shown.Load().details) }
		e.name = add("", nil)
		e.detail = newEntry(ctx, e.name.AddSubMenuItem, "", details)
		newEntry(ctx, e.name.AddSubMenuItem, "Retry", func() { report(e.shown.Load().retry(ctx, outbox)) })
		newEntry(ctx, e.name.AddSubMenuItem, "Details", details)
	}
	m.more = add("", func() { open(desktop.Place{Page: desktop.Queue}) })
	systray.AddSeparator()
	m.syncNow = add("Sync now", func() { report(outbox.Sender.SyncNow(ctx)) })
	m.retryAll = add("Retry all", func() { report(retryAll(ctx, outbox)) })
	m.hold = add("Hold", func() { report(outbox.Sender.SetHeld(ctx, true)) })
	m.release = add("Release", func() { report(outbox.Sender.SetHeld(ctx, false)) })
	systray.AddSeparator()
	add("Open", func() { open(desktop.Place{}) })
	add("Settings", func() { open(desktop.Place{Page: desktop.Settings}) })
	add("Quit", func() {
		_, err := outbox.Sender.Quit(ctx) // the sender may be another process
		if ctx.Err() == nil {
			report(err)
		}
		quit()
	})
	return m
}

func (m *menu) draw(g glance) {
	m.summary.setLabel(g.summary)
	m.waitNotes.Store(int64(g.waitNotes))
	for i, note := range m.notes {
		if i < len(g.notes) {
			note.setLabel(g.notes[i])
		}
		note.setVisible(i < len(g.notes))
	}
	for i := range m.items {
		e := &m.items[i]
		if i < len(g.concerns) {
			e.shown.Store(&g.concerns[i])
			e.name.setLabel(g.concerns[i].name)
			e.detail.setLabel(g.concerns[i].detail)
		}
		e.name.setVisible(i < len(g.concerns))
	}
	if g.more > 0 {
		m.more.setLabel(fmt.Sprintf("and %d more", g.more))
	}
	m.more.setVisible(g.more > 0)
	m.syncNow.setEnabled(!g.Held)
	m.retryAll.setEnabled(g.Counts.Attention() > 0)
	m.hold.setVisible(!g.Held)
	m.release.setVisible(g.Held)
}

// entry is a line of the menu that tells the panel only of real changes.
type entry struct {
	*systray.MenuItem
	label  string
	hidden bool
}

func newEntry(ctx context.Context, add func(label, tooltip string) *systray.MenuItem, label string, clicked func()) *entry {
	e := &entry{MenuItem: add(label, ""), label: label}
	if clicked != nil {
		go func() {
			for {
				select {
				case <-e.ClickedCh:
					clicked()
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	return e
}

func (e *entry) setLabel(label string) {
	if label != e.label {
		e.label = label
		e.SetTitle(escapeLabel(text.Shorten(text.Line(label), maxLabel)))
	}
}

func (e *entry) setVisible(visible bool) {
	if visible && e.hidden {
		e.Show()
	} else if !visible && !e.hidden {
		e.Hide()
	}
	e.hidden = !visible
}

func (e *entry) setEnabled(enabled bool) {
	if enabled && e.Disabled() {
		e.Enable()
	} else if !enabled && !e.Disabled() {
		e.Disable()
	}
}
