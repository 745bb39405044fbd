package window

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/desktop"
)

// NewFailure builds the window that says why the outbox cannot be opened.
func NewFailure(app fyne.App, session desktop.Session) fyne.Window {
	app.Settings().SetTheme(look{theme.DefaultTheme()})
	title, cause := session.About.Name+" cannot start", sentences([]string{session.Failure.Error()})
	w := app.NewWindow(title)
	sign := widget.NewIcon(theme.NewErrorThemedResource(theme.ErrorIcon()))
	picture := container.NewCenter(container.NewGridWrap(fyne.NewSquareSize(40), sign))
	heading := lines(label(title, bold, large), label("Nothing is sent and no job runs until this is mended.", muted))
	done := primary(newButton("Close", w.Close))
	copyCause := newIconButton("Copy", theme.ContentCopyIcon(), func() {
		app.Clipboard().SetContent(session.Failure.Error())
	})
	buttons := between(nil, nil, container.NewHBox(copyCause, done))
	w.SetContent(inset(stacked(between(picture, heading, nil), container.NewVScroll(label(cause, wrapped)), buttons)))
	w.Canvas().SetOnTypedKey(func(key *fyne.KeyEvent) {
		if key.Name == fyne.KeyEscape {
			w.Close()
		}
	})
	w.Resize(fyne.NewSize(620, 240))
	w.Canvas().Focus(done)
	w.CenterOnScreen()
	w.SetMaster()
	return w
}
