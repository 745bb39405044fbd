package window

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

// rowsAround is how many items are read on each side of the rows in view.
const rowsAround = 80

type filter struct {
	title  string
	states [][]queue.State // in the order shown
}

var filters = []filter{
	{"All", [][]queue.State{queue.AttentionStates, queue.WaitingStates, queue.FinishedStates}},
	{"Needs attention", [][]queue.State{queue.AttentionStates}},
	{"Waiting", [][]queue.State{queue.WaitingStates}},
	{"Finished", [][]queue.State{queue.FinishedStates}},
}

func (f filter) count(counts queue.Counts) (n int) {
	for _, state := range slices.Concat(f.states...) {
		n += counts[state]
	}
	return n
}

// query is all that the list of ids depends on.
type query struct {
	filter   int
	search   string
	revision int
}

// queuePage lists the items. It holds the ids of all that match, and the rest of only those near the view.
type queuePage struct {
	w       *Window
	buttons []*widget.Button
	search  *entry
	list    *widget.List
	details *detailsPane

	body, listing, welcome, noMatch *fyne.Container

	filter   int
	selected queue.ID
	sought   queue.ID // to scroll to, once it has been read
	anchor   int      // a row that is in view

	listed  *query // nil until the first reading
	ids     []queue.ID
	items   map[queue.ID]view.Item
	sender  view.Sender
	missing bool // a row came into view whose item has not been read
}

func newQueuePage(w *Window) *queuePage {
	p := &queuePage{w: w, search: newEntry(w), details: newDetailsPane(w)}
	for i, f := range filters {
		p.buttons = append(p.buttons, widget.NewButton(f.title, func() {
			p.filter = i
			p.startOver()
		}))
	}
	p.search.PlaceHolder, p.search.OnChanged = "Search", func(string) { p.startOver() }
	p.search.OnSubmitted = func(string) { w.Canvas().Focus(p.list) }
	p.list = widget.NewList(func() int { return len(p.ids) }, func() fyne.CanvasObject { return newRow() }, p.drawRow)
	// Items move between rows as they change, so the selection is an id, and rows draw it themselves.
	p.list.OnSelected = func(row int) {
		p.selected = p.ids[row]
		p.list.Unselect(row)
		w.refresh()
	}

	split := container.NewHSplit(p.list, p.details.content)
	split.Offset = 0.57
	p.listing, p.welcome = container.NewStack(split), welcome(w)
	p.noMatch = placard(theme.SearchIcon(), "Nothing here", "No item matches this filter and search.")
	p.body = container.NewStack(loading(), p.listing, p.welcome, p.noMatch)
	showOnly(p.body, p.body.Objects[0])
	return p
}

func welcome(w *Window) *fyne.Container {
	const example = `outbox send --json '{"title":"x"}' https://api.example.com/v1/notes`
	copyExample := widget.NewButtonWithIcon("Copy", theme.ContentCopyIcon(), func() { fyne.CurrentApp().Clipboard().SetContent(example) })
	return placard(theme.UploadIcon(), "Nothing is waiting",
		"Hand Outbox an HTTP request, and it gets delivered: through dead networks,\nfailing servers, sleep and restarts. Its icon in the tray shows how far it is.",
		primary(widget.NewButtonWithIcon("Queue your first request", theme.ContentAddIcon(), func() { newRequest(w) })),
		label("or, in a script, put 'outbox send' where you would put 'curl':", muted),
		container.NewHBox(label(example, mono), copyExample))
}

func (p *queuePage) content() fyne.CanvasObject {
	choices := container.NewHBox()
	for _, button := range p.buttons {
		choices.Add(button)
	}
	add := widget.NewButtonWithIcon("New request", theme.ContentAddIcon(), func() { newRequest(p.w) })
	return stacked(inset(between(choices, p.search, add)), p.body, nil)
}

func (p *queuePage) startOver() {
	p.anchor, p.selected = 0, 0
	p.list.ScrollTo(0)
	p.w.refresh()
}

// seek selects an item, and brings it into view.
func (p *queuePage) seek(id queue.ID) {
	p.search.SetText("")
	p.filter, p.selected, p.sought = 0, id, id
}

func (p *queuePage) reader() reader {
	q := query{p.filter, strings.TrimSpace(p.search.Text), p.w.revision}
	known, ids, anchor, sought, was := p.listed != nil && *p.listed == q, p.ids, p.anchor, p.sought, p.selected
	return func(ctx context.Context, status view.Status) (_ func(), err error) {
		if !known {
			if ids, err = p.readIDs(ctx, q); err != nil {
				return nil, err
			}
		}
		found := slices.Index(ids, sought)
		if anchor = min(anchor, len(ids)); found >= 0 {
			anchor = found
		}
		items, err := p.w.outbox.Items.Get(ctx, ids[max(0, anchor-rowsAround):min(len(ids), anchor+rowsAround)]...)
		if err != nil {
			return nil, err
		}
		selected := was
		if selected == 0 && len(ids) > 0 {
			selected = ids[0]
		}
		details, err := p.w.outbox.Items.Show(ctx, selected)
		if errors.Is(err, queue.ErrNoItem) {
			err = nil // the pane says that it has gone
		}
		return func() {
			if q.filter != p.filter || q.search != strings.TrimSpace(p.search.Text) {
				return // the user has moved on, and another reading follows
			}
			if p.selected == was {
				p.selected = selected
				p.details.show(details)
			}
			p.listed, p.ids, p.anchor = &q, ids, anchor
			if p.show(status, items); sought != 0 && p.sought == sought {
				p.list.ScrollTo(found)
				p.sought, p.anchor = 0, anchor
			}
		}, err
	}
}

// readIDs lists unfinished items oldest first, as they are sent, and finished ones newest first.
func (p *queuePage) readIDs(ctx context.Context, q query) (all []queue.ID, _ error) {
	for _, states := range filters[q.filter].states {
		ids, err := p.w.outbox.Items.IDs(ctx, queue.Filter{States: states, Search: q.search})
		if err != nil {
			return nil, err
		}
		if states[0].Finished() {
			slices.Reverse(ids)
		}
		all = append(all, ids...)
	}
	return all, nil
}

func (p *queuePage) show(status view.Status, items []view.Item) {
	p.sender, p.missing, p.items = status.Sender, false, make(map[queue.ID]view.Item, len(items))
	for _, id := range p.ids[max(0, p.anchor-rowsAround):min(len(p.ids), p.anchor+rowsAround)] {
		p.items[id] = view.Item{} // one that has just been pruned is not worth another reading
	}
	for _, it := range items {
		p.items[it.ID] = it
	}
	for i, button := range p.buttons {
		button.Importance = widget.LowImportance
		if i == p.filter {
			button.Importance = widget.HighImportance
		}
		button.SetText(fmt.Sprintf("%s  %d", filters[i].title, filters[i].count(status.Counts)))
	}
	switch {
	case len(p.ids) > 0:
		showOnly(p.body, p.listing)
	case filters[0].count(status.Counts) == 0:
		showOnly(p.body, p.welcome)
	default:
		showOnly(p.body, p.noMatch)
	}
	p.list.Refresh()
}

func (p *queuePage) drawRow(index int, o fyne.CanvasObject) {
	id := p.ids[index]
	it, read := p.items[id]
	o.(*row).show(it, p.sender, id == p.selected, time.Now())
	if read {
		return
	}
	if p.anchor = index; !p.missing {
		p.missing = true
		p.w.refresh()
	}
}

// countDown redraws the rows, if any of them tells a time.
func (p *queuePage) countDown() {
	for _, it := range p.items {
		if p.sender.Resident && it.State == queue.Pending {
			p.list.Refresh()
			return
		}
	}
}
