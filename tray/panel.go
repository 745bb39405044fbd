package tray

import (
	"context"
	"fmt"
	"strings"
	"time"

	"fyne.io/systray"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/sync"
	"github.com/outbox/outbox/tray/internal/icon"
	"github.com/outbox/outbox/tray/internal/popup"
)

// redrawEvery is the least time between two updates of the panel.
const redrawEvery = 250 * time.Millisecond

// showIcon keeps the icon, its tooltip, its menu and the notices true until ctx ends or the user quits.
func showIcon(ctx context.Context, outbox *sync.Control, session desktop.Session,
	open func(desktop.Place)) (err error) {
	ctx, quit := context.WithCancel(ctx)
	changed, withdrawn := wake.New(), make(chan struct{})
	go func() {
		defer close(withdrawn)
		popup.Run(ctx, outbox, session, changed, open)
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
			p.draw(contentOf(status, err, time.Now()))
			publish()
			changed.Notify()
			time.Sleep(redrawEvery)
		}
	})
	return err
}

// panel sends the desktop only what has changed.
type panel struct {
	menu    *menu
	icon    *icon.Icon
	tooltip string
}

// Some panels read a tooltip as markup and some do not, so no escape suits them all.
var noMarkup = strings.NewReplacer("<", "‹", ">", "›", "&", "＆")

func (p *panel) draw(c content) {
	if p.icon == nil || *p.icon != c.icon {
		p.icon = &c.icon
		systray.SetIcon(encodeIcon(c.icon.Image()))
	}
	if tooltip := c.tooltip(); tooltip != p.tooltip {
		p.tooltip = tooltip
		systray.SetTooltip(noMarkup.Replace(tooltip))
	}
	p.menu.draw(c)
}
