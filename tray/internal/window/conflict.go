package window

import (
	"context"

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
		w.do(func(ctx context.Context) error { return w.outbox.Items.Resolve(ctx, upload.ID, queue.KeepMine, "") })
	})
}

func askToKeepBoth(w *Window, upload view.Item) {
	m, name := newModal(w), newEntry()
	name.SetText(text.Line(queue.SecondName(upload.URL)))
	m.onSubmit("Upload", func() {
		typed := name.Text
		m.store(func(ctx context.Context) error {
			return w.outbox.Items.Resolve(ctx, upload.ID, queue.KeepBoth, typed)
		}, func() {})
	})
	content := container.NewVBox(label("Yours goes to the server under this name:"), name)
	m.show("Keep both files", questionSize, content, name)
}
