package window

import (
	"bytes"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

// liveOutput shows the end of what a running command has printed so far.
type liveOutput struct {
	w       *Window
	label   *widget.Label
	item    queue.ID // zero unless a command is running
	reading bool
}

func newLiveOutput(w *Window) *liveOutput {
	return &liveOutput{w: w, label: label("", mono, small, muted, wrapped)}
}

// follow turns to an item, and returns what to show for it.
func (o *liveOutput) follow(it view.Item) fyne.CanvasObject {
	was := o.item
	o.item = 0
	if it.Kind == queue.KindCommand && it.State == queue.Running {
		o.item = it.ID
	}
	if o.item != was || o.item == 0 {
		o.set("")
	}
	o.update()
	return o.label
}

// update reads the output again. Printing changes no record, so the window's clock calls this.
func (o *liveOutput) update() {
	id := o.item
	if id == 0 || o.reading {
		return
	}
	o.reading = true
	o.w.spawn(func() {
		printed := o.read(id)
		fyne.Do(func() {
			o.reading = false
			if o.item == id {
				o.set(printed)
			}
		})
	})
}

func (o *liveOutput) set(printed string) {
	if printed != o.label.Text {
		say(o.label, printed, widget.LowImportance)
	}
	o.w.setPartVisible(o.label, printed != "")
}

func (o *liveOutput) read(id queue.ID) string {
	var all bytes.Buffer
	if err := o.w.outbox.Items.Output(o.w.ctx, id, view.LatestOutput, &all); err != nil {
		return sentence(err)
	}
	return excerpt(queue.KindCommand, all.Bytes())
}
