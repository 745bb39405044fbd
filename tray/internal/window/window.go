// Package window is Outbox's window. Its widgets are touched only on Fyne's
// goroutine, and the outbox only off it: see [Window.act] and [Window.refresh].
package window

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	driver "fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/sync"
	"github.com/outbox/outbox/tray/internal/remedy"
)

// refreshEvery is the least time between two readings of a busy outbox.
const refreshEvery = 250 * time.Millisecond

// page is one tab of the window.
type page interface {
	content() fyne.CanvasObject
	// reader notes what the page wants to know, and returns the function that finds it out.
	reader() reader
}

// reader runs in the background. It must leave the widgets to show, which runs on Fyne's goroutine.
type reader func(context.Context, view.Status) (show func(), err error)

type tab struct {
	name  desktop.Page
	title string
	icon  fyne.Resource
	page  page
}

// Window is the window, with its pages.
type Window struct {
	fyne.Window
	ctx     context.Context
	outbox  *sync.Control
	session desktop.Session
	spawn   func(work func()) // tests do the work on the spot

	header   *header
	greeting *greeting
	queue    *queuePage
	jobs     *jobsPage
	tabs     []tab
	tabBar   *container.AppTabs

	body, unreadable *fyne.Container

	revision       int // counts the changes to the outbox
	reading, stale bool
}

// New builds the window. It reads nothing until [Window.Follow].
func New(ctx context.Context, app fyne.App, outbox *sync.Control, session desktop.Session) *Window {
	app.Settings().SetTheme(look{theme.DefaultTheme()})
	w := &Window{Window: app.NewWindow(session.About.Name), ctx: ctx, outbox: outbox, session: session, spawn: func(work func()) { go work() }}
	w.header, w.greeting, w.queue, w.jobs = newHeader(w), newGreeting(w), newQueuePage(w), newJobsPage(w)
	w.tabs = []tab{
		{desktop.Queue, "Queue", theme.ListIcon(), w.queue},
		{desktop.Jobs, "Jobs", theme.CalendarIcon(), w.jobs},
		{desktop.Backends, "Backends", theme.StorageIcon(), newBackendsPage(w)},
		{desktop.Settings, "Settings", theme.SettingsIcon(), newSettingsPage(w)},
	}
	w.tabBar = container.NewAppTabs()
	for i, t := range w.tabs {
		w.tabBar.Append(container.NewTabItemWithIcon(t.title, t.icon, t.page.content()))
		w.shortcut(fyne.KeyName(rune('1'+i)), func() { w.Go(desktop.Place{Page: t.name}) })
	}
	w.tabBar.OnSelected = func(*container.TabItem) {
		w.Canvas().Unfocus()
		w.refresh()
	}
	w.shortcut(fyne.KeyN, func() {
		if w.inView() == w.jobs {
			addJob(w, commandJob)
		} else {
			newRequest(w)
		}
	})
	w.shortcut(fyne.KeyF, func() {
		w.Go(desktop.Place{Page: desktop.Queue})
		w.Canvas().Focus(w.queue.search)
	})
	w.shortcut(fyne.KeyW, w.Close)
	w.unreadable = placard(theme.ErrorIcon(), "Nothing can be shown", "Mend the cause that is given above, and then try again.",
		primary(widget.NewButtonWithIcon("Try again", theme.ViewRefreshIcon(), w.changed)))
	w.unreadable.Hide()
	w.body = container.NewStack(w.tabBar, w.unreadable)
	w.SetContent(stacked(container.NewVBox(w.header.content, w.greeting.content), w.body, nil))
	w.Resize(fyne.NewSize(1080, 660))
	w.SetMaster()
	return w
}

func (w *Window) shortcut(key fyne.KeyName, do func()) {
	w.Canvas().AddShortcut(&driver.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault}, func(fyne.Shortcut) {
		if w.Canvas().Overlays().Top() == nil { // a dialog may hold what the user has typed
			do()
		}
	})
}

// Follow shows a place, and from then on keeps up with the outbox, the clock and requests to come to the front.
func (w *Window) Follow(start desktop.Place) {
	w.Go(start)
	go func() {
		for range w.outbox.Changes(w.ctx) {
			fyne.Do(w.changed)
			time.Sleep(refreshEvery)
		}
	}()
	go desktop.TakeRequests(w.ctx, w.session.Dir, func(at desktop.Place) {
		fyne.Do(func() {
			w.Go(at)
			w.RequestFocus()
		})
	})
	go func() {
		for tick := time.Tick(time.Second); w.ctx.Err() == nil; <-tick {
			fyne.Do(w.queue.countDown)
			fyne.Do(w.jobs.countDown)
		}
	}()
}

// Go shows a place.
func (w *Window) Go(to desktop.Place) {
	if to.Item != 0 {
		to.Page = desktop.Queue
		w.queue.seek(to.Item)
	} else if to.Job != "" {
		to.Page, w.jobs.selected = desktop.Jobs, to.Job
	}
	if to.Greet {
		w.greeting.show(w)
	}
	if at := slices.IndexFunc(w.tabs, func(t tab) bool { return t.name == to.Page }); at >= 0 {
		w.tabBar.SelectIndex(at)
	}
	w.refresh()
}

func (w *Window) inView() page { return w.tabs[w.tabBar.SelectedIndex()].page }

func (w *Window) changed() {
	w.revision++
	w.refresh()
}

// refresh reads what the page in view shows. Calls that come meanwhile make one more reading.
func (w *Window) refresh() {
	if w.stale = w.reading; w.reading {
		return
	}
	w.reading = true
	read := w.inView().reader()
	w.spawn(func() {
		var show func()
		status, err := w.outbox.Status(w.ctx)
		if err == nil {
			show, err = read(w.ctx, status)
		}
		fyne.Do(func() {
			if w.header.show(status, err); err == nil {
				showOnly(w.body, w.tabBar)
				show()
			} else {
				showOnly(w.body, w.unreadable)
			}
			if w.reading = false; w.stale {
				w.refresh()
			}
		})
	})
}

// act changes the outbox in the background, and then calls done on Fyne's goroutine.
func (w *Window) act(change func(context.Context) error, done func(error)) {
	w.spawn(func() {
		err := change(w.ctx)
		fyne.Do(func() {
			done(err)
			w.changed()
		})
	})
}

// do is [Window.act] for a change whose success shows by itself.
func (w *Window) do(change func(context.Context) error) {
	w.act(change, func(err error) {
		if err != nil {
			dialog.ShowInformation("That did not work", sentence(err), w.Window)
		}
	})
}

func (w *Window) retry(which queue.Selection) {
	w.do(func(ctx context.Context) error { return remedy.Retry(which)(ctx, w.outbox) })
}

// confirm asks before something that cannot be undone.
func (w *Window) confirm(title, message, yes, no string, confirmed func()) {
	question := dialog.NewConfirm(title, message, func(ok bool) {
		if ok {
			confirmed()
		}
	}, w.Window)
	question.SetConfirmText(yes)
	question.SetDismissText(no)
	question.Show()
}
