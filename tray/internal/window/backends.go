package window

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// backendsPage lists the backends that have work or settings, beside the settings of one.
type backendsPage struct {
	w        *Window
	status   view.Status
	selected queue.Origin

	list                  *widget.List
	title, origin, health *widget.Label
	form                  *form
	access                *accessSection
	forget                *widget.Button
	body, listing, none   *fyne.Container
}

func newBackendsPage(w *Window) *backendsPage {
	p := &backendsPage{w: w, title: label("", bold, large, clipped), origin: label("", small, muted, clipped), health: label("", wrapped)}
	p.list = widget.NewList(func() int { return len(p.status.Backends) }, func() fyne.CanvasObject { return newRow() }, p.drawRow)
	p.list.OnSelected = func(row int) {
		p.choose(p.status.Backends[row].Origin)
		p.list.Unselect(row)
	}
	p.form = newForm(w, func() { p.form.apply(config.OfBackend(new(queue.BackendSettings))) }, p.saver)
	p.access, p.forget = newAccessSection(w), widget.NewButton("Forget…", p.askToForget)
	sections := container.NewVBox(lines(p.title, p.origin), p.health, widget.NewSeparator(),
		p.form.add("name", "Name", "Shown in place of its address.", 260),
		p.form.add("probe", "Probe URL", "Optional: gives 2xx when up.", 260),
		p.form.add("concurrency", "Concurrency", "How many are sent at once.", 260),
		p.form.add("rate", "Rate", "As in 20/s or 100/min, or off.", 260),
		p.access.content)
	pane := stacked(nil, container.NewVScroll(inset(sections)), inset(between(nil, p.form.outcome, container.NewHBox(p.forget, p.form.save))))
	add := func() *widget.Button {
		return widget.NewButtonWithIcon("Add a backend", theme.ContentAddIcon(), p.askForURL)
	}
	split := container.NewHSplit(stacked(nil, p.list, inset(container.NewHBox(add()))), pane)
	split.Offset = 0.45

	p.listing = container.NewStack(split)
	p.none = placard(theme.StorageIcon(), "No backends yet",
		"A backend is a server that Outbox sends to. It shows here while it has work,\nor once you have given it a name or limits. It needs neither.", primary(add()))
	p.body = container.NewStack(loading(), p.listing, p.none)
	showOnly(p.body, p.body.Objects[0])
	return p
}

func (p *backendsPage) content() fyne.CanvasObject { return p.body }

func (p *backendsPage) reader() reader {
	return func(_ context.Context, status view.Status) (func(), error) {
		return func() {
			// The one in view stays when its work is done, since the user may be typing its settings.
			if p.status = status; p.selected != "" && !slices.ContainsFunc(status.Backends, p.isSelected) {
				p.status.Backends = append(p.status.Backends, status.Backend(p.selected))
			}
			p.draw()
		}, nil
	}
}

func (p *backendsPage) isSelected(b view.Backend) bool { return b.Origin == p.selected }

func (p *backendsPage) choose(origin queue.Origin) {
	if origin != p.selected {
		p.selected = origin
		p.form.discard()
		p.draw()
	}
}

func (p *backendsPage) draw() {
	if len(p.status.Backends) == 0 {
		showOnly(p.body, p.none)
		return
	}
	if p.selected == "" {
		p.selected = p.status.Backends[0].Origin
	}
	backend := p.status.Backend(p.selected)
	say(p.title, backend.Title(), widget.MediumImportance)
	say(p.origin, string(backend.Origin), widget.LowImportance)
	say(p.health, backend.Health(time.Now()), widget.MediumImportance)
	p.form.load(config.OfBackend(new(backend.Revealed().BackendSettings)))
	p.access.show(backend.Backend)
	setVisible(p.forget, backend.RelayKey != "")
	showOnly(p.body, p.listing)
	p.list.Refresh()
}

func (p *backendsPage) drawRow(index int, o fyne.CanvasObject) {
	backend, now := p.status.Backends[index], time.Now()
	look, standing, next := moods[queue.Done], "No trouble seen", ""
	switch wait, stalled := backend.Wait(now); {
	case backend.SignedOut != 0:
		look, standing = moods[queue.Paused], view.Item{State: queue.Paused, Reason: queue.Auth}.Standing()
	case stalled:
		look, standing = moods[queue.Paused], view.Item{State: queue.Pending, Reason: wait.Reason}.Standing()
		if p.status.Sender.Resident && !p.status.Held && backend.Counts.Waiting() > 0 && wait.Until.After(now) {
			next = "next check at " + text.Clock(wait.Until, now) + wait.Until.Format(":05")
		}
	case backend.Breaker.Failures > 0:
		look, standing = moods[queue.Paused], "Failing"
	case backend.Counts.Attention() > 0:
		look, standing = moods[queue.Failed], "Needs attention"
	}
	r := o.(*row)
	r.setSelected(p.isSelected(backend))
	r.fill(look, backend.Title(), standing, view.Summary(backend.Counts), next)
}

func (p *backendsPage) saver(values map[string]string) func(context.Context) error {
	return p.saverFor(p.selected, values)
}

func (p *backendsPage) saverFor(origin queue.Origin, values map[string]string) func(context.Context) error {
	return func(ctx context.Context) error {
		return p.w.outbox.Backends.Set(ctx, origin, func(settings *queue.BackendSettings) error {
			for _, setting := range config.OfBackend(settings) {
				if value, edited := values[setting.Key]; edited {
					if err := setting.Set(value); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
}

func (p *backendsPage) askForURL() {
	m, address := newModal(p.w), newEntry(p.w)
	address.PlaceHolder = "https://api.example.com"
	m.onSubmit("Add", func() {
		origin, err := queue.ParseBackend(address.Text)
		if err != nil {
			m.complain(err)
			return
		}
		m.store(p.saverFor(origin, nil), func() { p.choose(origin) })
	}, address)
	m.show("Add a backend", fyne.NewSize(600, 220), container.NewVBox(titled("URL", address)), address)
}

func (p *backendsPage) askToForget() {
	backend := p.status.Backend(p.selected)
	message := backend.Title() + "\nIts settings, token and relay URL go. Its work stays, and is sent with the defaults."
	p.w.confirm("Forget this backend?", message, "Forget it", "Keep it", func() {
		p.form.discard()
		p.w.do(func(ctx context.Context) error {
			err := p.w.outbox.Backends.Remove(ctx, backend.Origin)
			fyne.Do(func() { p.selected = "" })
			return err
		})
	})
}
