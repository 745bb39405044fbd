package window

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
)

// form edits [config.Setting]s by their keys. It follows what is stored, but never overwrites what the user has typed.
type form struct {
	w       *Window
	fields  map[string]*field
	save    *widget.Button
	outcome *widget.Label

	// check is called after each edit. It passes fresh settings to [form.apply].
	check func()
	// saver returns the change that stores some values.
	saver func(values map[string]string) func(context.Context) error
}

func newForm(w *Window, check func(), saver func(map[string]string) func(context.Context) error) *form {
	f := &form{w: w, fields: map[string]*field{}, outcome: label("", clipped), check: check, saver: saver}
	f.save = primary(widget.NewButtonWithIcon("Save", theme.DocumentSaveIcon(), f.submit))
	f.save.Disable()
	return f
}

// add makes a field, and returns its line: title, entry and remark.
func (f *form) add(key, title, hint string, width float32) fyne.CanvasObject {
	added := newField(newEntry(f.w), hint)
	added.OnChanged = func(string) {
		say(f.outcome, "", widget.MediumImportance)
		f.check()
	}
	added.OnSubmitted = func(string) { f.submit() }
	f.fields[key] = added
	return added.line(title, width, nil)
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

// apply sets the edited settings from their fields. A bad value is explained beside its field, and nothing can be saved.
func (f *form) apply(settings []config.Setting) {
	edits, valid := f.edits(), true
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
		valid = valid && err == nil
	}
	setEnabled(f.save, valid && len(edits) > 0)
}

func (f *form) submit() {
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
