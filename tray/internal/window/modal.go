package window

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/text"
)

// modal is a dialog that stays until what it asks for is stored, so a refusal loses nothing that was typed.
// Escape closes it and Enter presses its main button. Its content scrolls, so its buttons are always in reach.
type modal struct {
	w               *Window
	box             interface{ Hide() }
	scroll          *container.Scroll
	note            *widget.Label
	submit, dismiss *button

	refused func(error) // explains why nothing was stored
	closed  func()      // may be nil
}

func newModal(w *Window) *modal {
	m := &modal{w: w, note: label("", small, wrapped), submit: primary(newButton("", nil))}
	m.dismiss, m.refused, m.scroll = newButton("Close", m.close), m.complain, container.NewVScroll(label(""))
	return m
}

func (m *modal) complain(err error) { m.tell(sentence(err), widget.DangerImportance) }

// tell writes a note beside the buttons.
func (m *modal) tell(note string, tone widget.Importance) { say(m.note, note, tone) }

// onSubmit sets what the main button does.
func (m *modal) onSubmit(verb string, do func()) { m.submit.Text, m.submit.OnTapped = verb, do }

// show opens the dialog at a size, or smaller if the window is. more are buttons that go before the usual two.
func (m *modal) show(title string, size fyne.Size, content fyne.CanvasObject, focus fyne.Focusable, more ...*button) {
	buttons := container.NewHBox()
	for _, b := range append(more, m.dismiss, m.submit) {
		buttons.Add(b)
	}
	m.scroll.Content = content
	footer := between(nil, m.note, stacked(nil, nil, buttons))
	box := widget.NewModalPopUp(inset(stacked(label(title, bold, large, clipped), m.scroll, footer)), m.w.Canvas())
	m.box, m.w.dialogs = box, append(m.w.dialogs, m)
	box.Resize(size)
	box.Show()
	m.w.Canvas().Focus(focus)
}

func (m *modal) close() {
	if !slices.Contains(m.w.dialogs, m) {
		return
	}
	// Fyne does not tell a field that it has gone, and its cursor would blink, and redraw the window, for ever.
	m.w.Canvas().Unfocus()
	m.forget()
	m.box.Hide()
	if m.closed != nil {
		m.closed()
	}
}

// forget takes the dialog off the window's stack, with any above it, as Fyne does when it hides one.
func (m *modal) forget() {
	if at := slices.Index(m.w.dialogs, m); at >= 0 {
		m.w.dialogs = m.w.dialogs[:at]
	}
}

func (m *modal) typedKey(key *fyne.KeyEvent) {
	switch {
	case key.Name == fyne.KeyEscape:
		m.close()
	case isEnter(key):
		m.submit.Tapped(nil)
	default:
		scrollByKey(m.scroll, key)
	}
}

// store makes a change. If that works, the dialog closes and then is called.
func (m *modal) store(change func(context.Context) error, then func()) {
	m.submit.Disable()
	m.w.act(change, func(err error) {
		if err != nil {
			m.submit.Enable()
			m.refused(err)
			return
		}
		m.close()
		then()
	})
}

var questionSize = fyne.NewSize(540, 200)

// confirm asks before something that cannot be undone.
func (w *Window) confirm(title, message, yes, no string, confirmed func()) {
	m := newModal(w)
	m.dismiss.Text = no
	m.onSubmit(yes, func() {
		m.close()
		confirmed()
	})
	m.show(title, questionSize, label(message, wrapped), m.submit)
}

func (w *Window) showError(err error) {
	m := newModal(w)
	m.dismiss.Hide()
	m.onSubmit("Close", m.close)
	m.show("That did not work", questionSize, label(sentence(err), wrapped), m.submit)
}

// showText opens a text that can be selected and copied.
func (w *Window) showText(title, content string, more ...*button) {
	m, area := newModal(w), newTextArea(4)
	area.readOnly, area.Wrapping = true, fyne.TextWrapBreak
	area.Text = text.Block(text.Shorten(content, maxEditedBody))
	if len(content) > maxEditedBody {
		m.tell("Only its start is shown. Copy takes all of it.", widget.LowImportance)
	}
	m.onSubmit("Copy", func() {
		fyne.CurrentApp().Clipboard().SetContent(content)
		m.tell("Copied.", widget.SuccessImportance)
	})
	m.show(title, fyne.NewSize(760, 480), area, area, more...)
}
