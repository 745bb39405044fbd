package window

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
)

// form edits [config.Setting]s by their keys. It follows what is stored, but never overwrites what has been typed.
type form struct {
	w       *Window
	subject string // what it edits, for a question
	invalid *field // the first that holds a bad value, if any does
	fields  map[string]*field
	save    *button
	outcome *widget.Label

	// check is called after each edit. It passes fresh settings to [form.apply].
	check func()
	// saver returns the change that stores some values.
	saver func(values map[string]string) func(context.Context) error
}

func newForm(w *Window, subject string) *form {
	f := &form{w: w, subject: subject, fields: map[string]*field{}, outcome: label("", clipped)}
	f.save = primary(newIconButton("Save", theme.DocumentSaveIcon(), f.submit))
	f.save.Disable()
	return f
}

// add makes a field, and returns its line: title, entry and remark.
func (f *form) add(key, title, hint string, width float32) fyne.CanvasObject {
	added := newField(newEntry(), hint)
	added.OnChanged = func(string) {
		say(f.outcome, "", widget.MediumImportance)
		f.check()
	}
	added.OnSubmitted = func(string) { f.submit() }
	f.fields[key] = added
	return added.line(title, width)
}

// load shows the stored values in the fields that have not been edited.
func (f *form) load(stored []config.Setting) {
	for _, setting := range stored {
		if field := f.fields[setting.Key]; field != nil {
			if value := setting.String(); field.Text == field.stored && field.Text != value {
				field.Text = value
				field.Refresh()
			}
			field.stored = setting.String()
		}
	}
	f.check()
}

// discard forgets what has been typed.
func (f *form) discard() {
	for _, field := range f.fields {
		field.SetText(field.stored)
	}
	say(f.outcome, "", widget.MediumImportance)
}

// leave calls then, after a question if that would lose what has been typed.
func (f *form) leave(then func()) {
	if len(f.edits()) == 0 {
		then()
		return
	}
	f.w.confirm("Discard your changes?", "Your changes to "+f.subject+" are not saved.", "Discard", "Go back", func() {
		f.discard()
		then()
	})
}

// edits is the values that differ from what is stored.
func (f *form) edits() map[string]string {
	values := map[string]string{}
	for key, field := range f.fields {
		if field.edited() {
			values[key] = field.Text
		}
	}
	return values
}

// apply sets the edited settings from their fields. A bad value is explained beside its field, and disables Save.
func (f *form) apply(settings []config.Setting) {
	edits := f.edits()
	f.invalid = nil
	for _, setting := range settings {
		field := f.fields[setting.Key]
		if field == nil {
			continue
		}
		var err error
		if value, edited := edits[setting.Key]; edited {
			err = setting.Set(value)
		}
		field.explain(err)
		if err != nil && f.invalid == nil {
			f.invalid = field
		}
	}
	setEnabled(f.save, f.invalid == nil && len(edits) > 0)
}

func (f *form) submit() {
	if f.invalid != nil {
		f.w.Canvas().Focus(f.invalid.entry)
		scrollIntoView(f.invalid.entry)
	}
	if f.save.Disabled() {
		return
	}
	values := f.edits()
	f.w.act(f.saver(values), func(err error) {
		if err != nil {
			say(f.outcome, "Not saved. "+sentence(err), widget.DangerImportance)
			return
		}
		for key, value := range values {
			f.fields[key].stored = value // so that the next load shows it as it was understood
		}
		say(f.outcome, "Saved, and in force now.", widget.SuccessImportance)
	})
}
