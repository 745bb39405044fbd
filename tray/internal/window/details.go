package window

import (
	"cmp"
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
)

// shownAttempts is how much of a history the timeline holds.
const shownAttempts = 20

// detailsPane shows the selected item, and acts on it.
type detailsPane struct {
	w       *Window
	details queue.Details // with its secrets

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
func (p *detailsPane) visible() queue.Details {
	if p.reveal.Checked {
		return p.details
	}
	return p.details.Masked()
}

// show takes the zero value for an item that is no more.
func (p *detailsPane) show(d queue.Details) {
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
	if p.retry.Importance = widget.MediumImportance; d.State.NeedsUser() {
		primary(p.retry)
	}
	setEnabled(p.retry, d.State != queue.Running)
	setVisible(p.retry, unfinished)
	setVisible(p.edit, unfinished && isRequest)
	setVisible(p.cancel, unfinished)
	setVisible(p.copyCurl, isRequest)

	standing := label(d.Standing(), bold)
	standing.Importance = moods[d.State].tone
	p.facts.Objects = []fyne.CanvasObject{lines(standing, label(d.Detail, wrapped), label(record(d.Item, now), small, muted, wrapped))}
	if isRequest {
		p.facts.Objects = append(p.facts.Objects, widget.NewSeparator(),
			container.NewHBox(label("Request", bold), layout.NewSpacer(), p.reveal), label(requestText(d), mono, small, wrapped))
	}
	p.facts.Objects = append(append(p.facts.Objects, widget.NewSeparator(), label("Attempts", bold)), timeline(d.History, now)...)
	showOnly(p.content, p.found)
	p.found.Refresh()
}

func record(it queue.Item, now time.Time) string {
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

// requestText gives only the size of the body, whose secrets nothing could find.
func requestText(d queue.Details) string {
	head := append([]string{d.Method + " " + d.URL}, headerLines(d.Request.Header)...)
	written := text.Shorten(strings.Join(head, "\n"), 3000)
	if d.Body.Size > 0 {
		written += "\n\nand a body of " + humanize.IBytes(uint64(d.Body.Size))
	}
	return written
}

// timeline lists the attempts, newest first.
func timeline(history []queue.Attempt, now time.Time) (entries []fyne.CanvasObject) {
	if len(history) == 0 {
		return []fyne.CanvasObject{label("It has not been tried yet.", muted)}
	}
	earlier := max(0, len(history)-shownAttempts)
	for _, attempt := range slices.Backward(history[earlier:]) {
		state, result := queue.Failed, attempt.Error
		if attempt.Error == "" {
			state, result = queue.Done, "Done"
		}
		if attempt.Status != 0 && attempt.Error == "" {
			result = fmt.Sprint("Answered ", attempt.Status)
		}
		when := text.Clock(attempt.StartedAt, now) + attempt.StartedAt.Format(":05") + " · took " + cmp.Or(queue.Span(attempt.Duration), "under 1 ms")
		words := lines(label(when, small, muted), label(text.Line(result), wrapped))
		if output := strings.TrimSpace(string(attempt.Output)); output != "" && !strings.Contains(result, output) {
			words.Add(label(text.Shorten(output, 600), mono, small, muted, wrapped))
		}
		entries = append(entries, between(container.NewVBox(container.NewPadded(widget.NewIcon(moods[state].icon))), words, nil))
	}
	if earlier > 0 {
		entries = append(entries, label("and "+text.Count(earlier, "earlier attempt", "earlier attempts"), muted))
	}
	return entries
}

func (p *detailsPane) askToCancel() {
	which := p.selection()
	p.w.confirm("Cancel this item?", text.Shorten(p.details.Title(), 60)+"\nOutbox gives up on it. This cannot be undone.", "Cancel item", "Keep it", func() {
		p.w.do(func(ctx context.Context) error {
			_, err := p.w.outbox.Cancel(ctx, which)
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
	if !reflect.DeepEqual(d.Request, p.details.Request) {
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
