package window

import (
	"image/color"
	"runtime"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// greeting is the strip that a first launch shows above the pages.
type greeting struct {
	content *fyne.Container
	login   *loginCheck
}

func newGreeting(w *Window) *greeting {
	g := &greeting{login: newLoginCheck(w, "Nothing is sent while it is not running.")}
	dismiss := widget.NewButton("Got it", func() {
		g.content.Hide()
		w.Content().Refresh()
	})
	title, body := whereabouts(w.session.NoTray)
	tint := canvas.NewRectangle(color.NRGBA{0x29, 0x6f, 0xf6, 0x20}) // faint enough for either theme
	tint.CornerRadius = theme.Size(theme.SizeNameInputRadius)
	offer := container.NewHBox(wide(270, container.NewVBox(lines(container.NewPadded(g.login.Check), g.login.remark))), container.NewCenter(dismiss))
	g.content = inset(container.NewStack(tint, inset(between(nil, lines(label(title, bold), label(body, wrapped)), offer))))
	g.content.Hide()
	return g
}

func whereabouts(noTray bool) (title, body string) {
	const stays = "Close this window, and Outbox goes on sending. "
	switch {
	case noTray:
		return "This desktop has no tray, so Outbox has no icon", stays + "Start it again to come back here."
	case runtime.GOOS == "darwin":
		return "Outbox's icon is in the menu bar", stays + "The icon counts what is waiting, and has a menu."
	}
	return "Outbox's icon is in the tray, usually near the clock", stays + "The icon counts what is waiting, and has a menu."
}

func (g *greeting) show(w *Window) {
	w.spawn(func() {
		show := g.login.read()
		fyne.Do(func() {
			show()
			g.content.Show()
			w.Content().Refresh()
		})
	})
}
