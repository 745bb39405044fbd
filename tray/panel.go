package tray

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fyne.io/systray"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/sync"
	"github.com/outbox/outbox/tray/internal/icon"
	"github.com/outbox/outbox/tray/internal/notice"
	"github.com/outbox/outbox/tray/internal/remedy"
)

// redrawEvery is the least time between two updates of the panel.
const redrawEvery = 250 * time.Millisecond

// glance is all that the panel shows.
type glance struct {
	view.Status
	icon      icon.Icon
	summary   string
	notes     []string
	waitNotes int       // how many of them come before those on overdue jobs
	concerns  []concern // the first few
	more      int       // concerns than those
}

// concern is an item or a job that needs the user.
type concern struct {
	name, detail string
	retry        remedy.Func
	details      desktop.Place
}

// concernsOf has the overdue jobs first, less those whose run is among the items.
func concernsOf(status view.Status, items []view.Item, now time.Time) (concerns []concern) {
	for _, job := range status.Overdue {
		if !slices.ContainsFunc(items, func(it view.Item) bool { return it.IsRun() && it.Job == job.Name }) {
			concerns = append(concerns, concern{"Overdue: " + job.Name, job.OverdueNote(now), remedy.Run(job), desktop.Place{Job: job.Name}})
		}
	}
	for _, it := range items {
		concerns = append(concerns, concern{
			it.Standing() + ": " + it.Name(status.Backend(it.Origin)), it.Detail,
			remedy.Retry(queue.Selection{IDs: []queue.ID{it.ID}}), desktop.Place{Page: desktop.Queue, Item: it.ID},
		})
	}
	return concerns
}

// showIcon keeps the icon, its tooltip, its menu and the notices true until ctx ends or the user quits.
func showIcon(ctx context.Context, outbox *sync.Control, session desktop.Session, open func(desktop.Place)) (err error) {
	ctx, quit := context.WithCancel(ctx)
	changed, withdrawn := wake.New(), make(chan struct{})
	go func() {
		defer close(withdrawn)
		notice.Run(ctx, outbox, session, changed, open)
	}()
	hostIcon(func(publish func()) {
		defer func() {
			quit()
			<-withdrawn
		}()
		defer func() {
			if cause := recover(); cause != nil { // systray's answer to a bus that has died
				err = fmt.Errorf("the tray has gone: %v", cause)
			}
		}()
		nameIcon(session.About.Name)
		p := panel{menu: newMenu(ctx, outbox, session.Log, open, quit)}
		for change := range outbox.Changes(ctx) {
			status, err := change.Status()
			p.draw(look(ctx, outbox, status, err))
			publish()
			changed.Notify()
			time.Sleep(redrawEvery)
		}
	})
	return err
}

func look(ctx context.Context, outbox *sync.Control, status view.Status, err error) glance {
	now := time.Now()
	g := glance{Status: status, icon: icon.For(status, now), summary: status.Summary(), notes: status.Notes(now)}
	g.waitNotes = len(g.notes) - len(status.Overdue)
	var items []view.Item
	if err == nil && status.Counts.Attention() > 0 {
		items, err = outbox.Items.List(ctx, queue.Filter{States: queue.AttentionStates, Limit: menuItems})
	}
	all := concernsOf(status, items, now)
	g.concerns = all[:min(len(all), menuItems)]
	g.more = len(all) - len(g.concerns) + status.Counts.Attention() - len(items)
	if err != nil {
		g = glance{icon: icon.Icon{State: icon.Attention}, summary: "Outbox cannot read its queue", notes: []string{err.Error()}}
	}
	if len(g.notes) > menuNotes {
		g.notes = append(g.notes[:menuNotes-1], fmt.Sprintf("and %d more problems", len(g.notes)-menuNotes+1))
	}
	for i, note := range g.notes {
		g.notes[i] = text.Shorten(text.Line(note), maxLabel)
	}
	return g
}

// panel sends the desktop only what has changed.
type panel struct {
	menu    *menu
	icon    *icon.Icon
	tooltip string
}

// Some panels read a tooltip as markup and some do not, so no escape suits them all.
var noMarkup = strings.NewReplacer("<", "‹", ">", "›", "&", "＆")

func (p *panel) draw(g glance) {
	if p.icon == nil || *p.icon != g.icon {
		p.icon = &g.icon
		systray.SetIcon(encodeIcon(g.icon.Image()))
	}
	if tooltip := strings.Join(append([]string{g.summary}, g.notes...), "\n"); tooltip != p.tooltip {
		p.tooltip = tooltip
		systray.SetTooltip(noMarkup.Replace(tooltip))
	}
	p.menu.draw(g)
}
