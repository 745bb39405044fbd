package window

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// maxEditedBody is as much as a text field holds without slowing down.
const maxEditedBody = 32 << 10

var methods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodGet}

// requestForm is the dialog of New request and of Edit and retry.
type requestForm struct {
	*modal
	method                    *widget.SelectEntry
	url, headers, body, label *entry
}

func newRequestForm(w *Window) *requestForm {
	f := &requestForm{
		modal: newModal(w), method: widget.NewSelectEntry(methods), url: newEntry(w), label: newEntry(w),
		headers: newTextArea(w, 4), body: newTextArea(w, 6),
	}
	f.url.PlaceHolder, f.label.PlaceHolder = "https://api.example.com/v1/notes", "Optional: what to call it in lists and notices"
	f.headers.PlaceHolder = "Name: value, one on each line"
	return f
}

func (f *requestForm) fill(r typedRequest) {
	f.method.SetText(r.method)
	f.url.SetText(r.url)
	f.headers.SetText(r.headers)
	f.body.SetText(r.body)
	f.label.SetText(r.label)
}

func (f *requestForm) typed() typedRequest {
	return typedRequest{strings.TrimSpace(f.method.Text), f.url.Text, f.headers.Text, f.body.Text, f.label.Text}
}

func (f *requestForm) open(title, verb string, store func(context.Context, typedRequest) (queue.ID, error), more ...fyne.CanvasObject) {
	fields := container.New(layout.NewFormLayout(),
		label("Request", bold), between(wide(110, f.method), f.url, nil),
		label("Headers", bold), f.headers, label("Body", bold), f.body, label("Label", bold), f.label)
	f.onSubmit(verb, func() {
		typed, id := f.typed(), queue.ID(0)
		f.store(func(ctx context.Context) (err error) {
			id, err = store(ctx, typed)
			return err
		}, func() { f.w.Go(desktop.Place{Item: id}) })
	}, f.url, f.label)
	f.show(title, fyne.NewSize(760, 460), fields, f.url, more...)
}

func newRequest(w *Window) {
	f := newRequestForm(w)
	f.fill(typedRequest{method: http.MethodPost, headers: "Content-Type: application/json"})
	f.open("New request", "Queue it", func(ctx context.Context, typed typedRequest) (queue.ID, error) {
		draft, err := typed.draft()
		if err != nil {
			return 0, err
		}
		ids, err := w.outbox.Items.Enqueue(ctx, draft)
		if err != nil {
			return 0, err
		}
		return ids[0], nil
	}, widget.NewButtonWithIcon("Paste curl or HAR…", theme.ContentPasteIcon(), func() { pasteRequests(w, f.box.Hide) }))
}

// bodyText is a body that is plain text of at most limit bytes.
func bodyText(body queue.Body, limit int) (_ string, ok bool) {
	s := string(body.Inline)
	return s, int64(len(s)) == body.Size && len(s) <= limit && text.Block(s) == s
}

// editRequest takes the details as the user sees them, which may be masked.
func editRequest(w *Window, d view.Details) {
	f := newRequestForm(w)
	shown := typedRequest{method: d.Method, url: d.URL, headers: text.Block(strings.Join(headerLines(d.Request.Header), "\n")), label: text.Line(d.Label)}
	if body, ok := bodyText(d.Body, maxEditedBody); ok {
		shown.body = body
	} else {
		f.body.PlaceHolder = "The body (" + humanize.IBytes(uint64(d.Body.Size)) + ") cannot be edited as text, and stays as it is."
		f.body.Disable()
	}
	f.fill(shown)
	if slices.ContainsFunc([]string{shown.url, shown.headers}, isMasked) {
		say(f.note, "A secret shown as *** is kept unless you replace it.", widget.LowImportance)
	}
	f.open("Edit "+d.ID.String(), "Save and retry", func(ctx context.Context, typed typedRequest) (queue.ID, error) {
		edit, err := typed.changesFrom(shown)
		if err == nil {
			_, err = w.outbox.Items.Edit(ctx, queue.Selection{IDs: []queue.ID{d.ID}}, edit)
		}
		return d.ID, err
	})
}
