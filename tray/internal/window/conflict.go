package window

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// conflictChoices settles an upload whose name the server has given to another file.
func conflictChoices(w *Window, upload view.Item, cancel func()) fyne.CanvasObject {
	return buttonRow(
		primary(newButton("Keep both…", func() { askToKeepBoth(w, upload) })),
		newButton("Overwrite…", func() { askToOverwrite(w, upload) }),
		newButton("Keep the server's…", cancel))
}

func askToOverwrite(w *Window, upload view.Item) {
	message := text.Shorten(upload.Title(), 60) + "\nThe file that the server has under this name is lost."
	w.confirm("Overwrite the server's file?", message, "Overwrite", "Leave it", func() {
		w.do(w.editItem(upload.ID, queue.Edit{Change: func(d *queue.Draft) error {
			d.Header.Del(queue.GuardHeader)
			return nil
		}}))
	})
}

// askToKeepBoth renames the upload. It keeps its guard, so the new name overwrites nothing either.
func askToKeepBoth(w *Window, upload view.Item) {
	address, _, _ := strings.Cut(upload.URL, "?")
	folder, escaped := path.Split(address)
	old, _ := url.PathUnescape(escaped) // it is only a suggestion
	m, name := newModal(w), newEntry()
	name.SetText(text.Line(strings.TrimSuffix(old, path.Ext(old)) + " (2)" + path.Ext(old)))
	m.onSubmit("Upload", func() {
		typed := strings.TrimSpace(name.Text)
		if strings.Trim(typed, ".") == "" || strings.Contains(typed, "/") {
			m.complain(errors.New("give a file name, with no / in it"))
			return
		}
		m.store(w.editItem(upload.ID, queue.Edit{Change: func(d *queue.Draft) error {
			d.URL = folder + url.PathEscape(typed) + strings.TrimPrefix(upload.URL, address)
			d.Label = text.Shorten(path.Join(path.Dir(d.Label), typed), 250)
			return nil
		}}), func() {})
	})
	content := container.NewVBox(label("Yours goes to the server under this name:"), name)
	m.show("Keep both files", questionSize, content, name)
}
