package window

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"

	"github.com/outbox/outbox/internal/curl"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// maxShownBody is the most bytes of a body that leave room for the attempts below it.
const maxShownBody = 2 << 10

// detailsPane shows the selected item, and acts on it.
type detailsPane struct {
	w       *Window
	details view.Details // with its secrets

	content, found, gone, facts   *fyne.Container
	scroll                        *container.Scroll
	title, copied                 *widget.Label
	reveal                        *widget.Check
	retry, edit, cancel, copyCurl *widget.Button
}

func newDetailsPane(w *Window) *detailsPane {
	p := &detailsPane{w: w, title: label("", bold, large, clipped), copied: label("", small, wrapped), facts: container.NewVBox()}
	p.reveal = widget.NewCheck("Show secrets", func(bool) { p.draw() })
	p.retry = widget.NewButton("Retry", func() { w.retry(p.selection()) })
	p.edit = widget.NewButton("Edit and retry", func() { editRequest(w, p.visible()) })
	p.cancel = widget.NewButton("Cancel…", p.askToCancel)
	p.copyCurl = widget.NewButton("Copy as curl", p.copyAsCurl)
	p.scroll = container.NewVScroll(p.facts)
	top := container.NewVBox(p.title, container.NewHBox(p.retry, p.edit, p.cancel, p.copyCurl), p.copied)
	p.found = inset(stacked(top, p.scroll, nil))
	p.gone = placard(theme.DeleteIcon(), "This item has gone", "Finished items are kept only for a while.")
	p.content = container.NewStack(p.found, p.gone)
	showOnly(p.content, p.gone)
	return p
}

func (p *detailsPane) selection() queue.Selection {
	return queue.Selection{IDs: []queue.ID{p.details.ID}}
}

// visible is the item as far as the user has asked to see it.
func (p *detailsPane) visible() view.Details {
	if p.reveal.Checked {
		return p.details.Revealed()
	}
	return p.details
}

// show takes the zero value for an item that is no more.
func (p *detailsPane) show(d view.Details) {
	if reflect.DeepEqual(d, p.details) {
		return
	}
	if d.ID != p.details.ID {
		p.reveal.Checked = false
		p.copied.Hide()
		p.scroll.ScrollToTop()
	}
	p.details = d
	p.draw()
}

func (p *detailsPane) draw() {
	d, now := p.visible(), time.Now()
	if d.ID == 0 {
		showOnly(p.content, p.gone)
		return
	}
	isRequest, unfinished := d.Kind == queue.KindRequest, !d.State.Finished()
	say(p.title, text.Shorten(d.Title(), 120), widget.MediumImportance)
	if p.retry.Importance = widget.MediumImportance; d.State.NeedsUser() && !d.IsConflict() {
		primary(p.retry)
	}
	setEnabled(p.retry, d.State != queue.Running)
	setVisible(p.retry, unfinished)
	setVisible(p.edit, unfinished && isRequest)
	setVisible(p.cancel, unfinished)
	setVisible(p.copyCurl, isRequest)

	standing, detail := label(d.Standing(), bold, toned(moods[d.State].tone)), d.Detail
	if d.IsConflict() { // its own detail gives the command line's cures
		detail = "The server has another file of this name. Which should it keep?"
	}
	p.facts.Objects = []fyne.CanvasObject{lines(standing, label(detail, wrapped), label(record(d.Item, now), small, muted, wrapped))}
	section := func(title string, content fyne.CanvasObject) {
		p.facts.Objects = append(p.facts.Objects, widget.NewSeparator(), container.NewHBox(label(title, bold), layout.NewSpacer(), p.reveal), content)
	}
	if d.IsConflict() {
		p.facts.Objects = append(p.facts.Objects, conflictChoices(p.w, p.details.Item.Revealed(), p.askToCancel))
	}
	if facts := taskFacts(d.Task); isRequest {
		section("Request", label(p.requestText(d), mono, small, wrapped))
	} else if len(facts) > 0 {
		section("Task", factSheet(facts))
	}
	p.facts.Objects = append(append(p.facts.Objects, widget.NewSeparator(), label("Attempts", bold)), timeline(d, now)...)
	showOnly(p.content, p.found)
	p.found.Refresh()
}

func record(it view.Item, now time.Time) string {
	facts := []string{string(it.Kind) + " " + it.ID.String(), "queued " + text.Clock(it.CreatedAt, now)}
	if it.Job != "" {
		facts = append(facts, "job "+text.Line(it.Job))
	}
	if it.Group != "" {
		facts = append(facts, "group "+text.Line(it.Group))
	}
	if !it.ExpiresAt.IsZero() {
		facts = append(facts, "expires "+text.Clock(it.ExpiresAt, now))
	}
	return strings.Join(facts, " · ")
}

// headerLines writes headers as [curl.AddHeader] reads them.
func headerLines(header http.Header) (written []string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if value == "" {
				written = append(written, name+";")
			} else {
				written = append(written, name+": "+value)
			}
		}
	}
	return written
}

// requestText takes the details as the user sees them. Of a large or binary body it gives only the size.
func (p *detailsPane) requestText(d view.Details) string {
	head := append([]string{d.Method + " " + d.URL}, headerLines(d.Request.Header)...)
	written := text.Shorten(strings.Join(head, "\n"), 3000)
	switch body, readable := bodyText(d.Body, maxShownBody); {
	case d.Body.Size == 0:
		return written
	case !readable:
		return written + "\n\nand a body of " + humanize.IBytes(uint64(d.Body.Size))
	case p.reveal.Checked:
		return written + "\n\n" + body
	default:
		return written + "\n\n" + p.details.MaskBody(body)
	}
}

func (p *detailsPane) askToCancel() {
	which := p.selection()
	p.w.confirm("Cancel this item?", text.Shorten(p.details.Title(), 60)+"\nOutbox gives up on it. This cannot be undone.", "Cancel item", "Keep it", func() {
		p.w.do(func(ctx context.Context) error {
			_, err := p.w.outbox.Items.Cancel(ctx, which)
			return err
		})
	})
}

func (p *detailsPane) copyAsCurl() {
	d := p.visible()
	bodyFile := d.ID.String() + ".body"
	command, needsFile := curl.Format(d.Request, d.Body, bodyFile)
	fyne.CurrentApp().Clipboard().SetContent(command)
	note := "Copied."
	if !reflect.DeepEqual(d.Request, p.details.Revealed().Request) {
		note = "Copied without its secrets. Tick Show secrets to copy them too."
	}
	if needsFile {
		note += fmt.Sprintf(" Save its body first: outbox show %s --body > %s", d.ID, bodyFile)
	}
	if tls := d.Request.TLS; tls.CACert != nil || tls.Cert != nil {
		note += " Add the certificates that it was queued with."
	}
	say(p.copied, note, widget.SuccessImportance)
	p.copied.Show()
	p.found.Refresh()
}
