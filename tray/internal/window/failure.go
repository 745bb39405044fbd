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
	picture := container.NewGridWrap(fyne.NewSquareSize(40), widget.NewIcon(theme.NewErrorThemedResource(theme.ErrorIcon())))
	heading := lines(label(title, bold, large), label("Nothing is sent and no job runs until this is mended.", muted))
	done := primary(widget.NewButton("Close", w.Close))
	buttons := container.NewHBox(widget.NewButtonWithIcon("Copy", theme.ContentCopyIcon(), func() { app.Clipboard().SetContent(session.Failure.Error()) }), done)
	w.SetContent(inset(stacked(between(container.NewCenter(picture), heading, nil), container.NewVScroll(label(cause, wrapped)), between(nil, nil, buttons))))
	w.Resize(fyne.NewSize(620, 240))
	w.Canvas().Focus(done)
	w.CenterOnScreen()
	w.SetMaster()
	return w
}
