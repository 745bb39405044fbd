package window

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"
)

// modal is a dialog that stays until what it asks for is stored, so a refusal loses nothing that was typed.
type modal struct {
	w      *Window
	box    *dialog.CustomDialog
	note   *widget.Label
	submit *widget.Button

	refused func(error) // explains why nothing was stored
}

func newModal(w *Window) *modal {
	m := &modal{w: w, note: label("", wrapped), submit: primary(widget.NewButton("", nil))}
	m.refused = m.complain
	return m
}

func (m *modal) complain(err error) { say(m.note, sentence(err), widget.DangerImportance) }

// onSubmit sets what the main button does, and Enter in some entries.
func (m *modal) onSubmit(verb string, do func(), entries ...*entry) {
	m.submit.Text, m.submit.OnTapped = verb, func() {
		if !m.submit.Disabled() { // as when Enter is pressed twice
			do()
		}
	}
	for _, e := range entries {
		e.OnSubmitted = func(string) { m.submit.OnTapped() }
	}
}

func (m *modal) show(title string, size fyne.Size, content fyne.CanvasObject, focus fyne.Focusable, more ...fyne.CanvasObject) {
	m.box = dialog.NewCustomWithoutButtons(title, stacked(nil, content, m.note), m.w.Window)
	m.box.SetButtons(append(more, widget.NewButton("Close", m.box.Hide), m.submit))
	m.box.Resize(size)
	m.box.Show()
	m.w.Canvas().Focus(focus)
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
		m.box.Hide()
		then()
	})
}

// choice is a row of options, of which one is always chosen.
func choice(changed func(), options ...string) *widget.RadioGroup {
	group := &widget.RadioGroup{Horizontal: true, Required: true, Options: options, Selected: options[0], OnChanged: func(string) { changed() }}
	group.ExtendBaseWidget(group)
	return group
}
