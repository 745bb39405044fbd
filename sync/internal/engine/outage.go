package engine

import (
	"context"
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/retry"
	"github.com/outbox/outbox/sync/internal/work"
)

// itemEvery is how often a real item goes in place of a probe, since a probe can be wrong.
const itemEvery = 10

// probe is a check of a route, from its launch until its result is recorded.
type probe struct {
	work     work.Work // one of the items that wait for it
	cancel   context.CancelFunc
	reported bool
	result   work.Probe // set by its own goroutine
}

func (e *Engine) launch(ctx context.Context, p *probe) {
	e.probes[p.work.Item.Route] = p
	ctx, p.cancel = context.WithCancel(ctx)
	e.goroutine.Go(func() {
		defer p.cancel()
		p.result = e.Handlers[p.work.Item.Kind].Probe(ctx, p.work)
		if ctx.Err() == nil {
			select {
			case e.reports <- p:
			case <-ctx.Done():
			}
		}
	})
}

func (p *pass) readOutages() (err error) {
	p.outages, err = p.tx.Outages()
	return err
}

// rereadOutages sees the checks that this very pass has brought forward, by making a job due.
func (p *pass) rereadOutages() error {
	if len(p.outages) == 0 {
		return nil
	}
	return p.readOutages()
}

// trackOutage starts or ends a route's outage, by what happened to a real item.
func (p *pass) trackOutage(route queue.Route, o work.Outcome) error {
	outage := p.outages[route]
	switch {
	case o.Verdict == work.Interrupted, o.Verdict != work.Unreachable && outage == nil:
		return nil
	case o.Verdict != work.Unreachable:
		delete(p.outages, route)
		return p.tx.EndOutage(route)
	case outage == nil:
		outage = &queue.Outage{Route: route, Since: p.now, Cleared: true}
		p.outages[route] = outage
	}
	if outage.Cleared {
		outage.Cleared = false
		p.countCheck(outage)
	}
	outage.Cause, outage.Portal = o.What, o.Portal
	if o.Portal != "" {
		outage.Cause = "what looks like a captive portal answers in its place"
	}
	return p.tx.PutOutage(*outage)
}

func (p *pass) settleProbes() error {
	for route, probe := range p.probes {
		outage := p.outages[route]
		if !probe.reported || outage == nil {
			continue
		}
		if outage.Cleared = probe.result == (work.Probe{}); !outage.Cleared {
			outage.Cause, outage.Portal = probe.result.Cause, probe.result.Portal
		}
		if err := p.tx.PutOutage(*outage); err != nil {
			return err
		}
	}
	return nil
}

// countCheck sets the next check when this one begins, so that a call for a check while it is under way is not lost.
func (p *pass) countCheck(outage *queue.Outage) {
	wasOffline := outage.Offline
	if outage.Offline = !outage.Origin.Loopback() && !p.Network.Up(); wasOffline && !outage.Offline {
		outage.Since = p.now
	}
	outage.Checks++
	outage.CheckAt = p.now.Add(retry.ProbeDelay(p.settings.Requests, outage.Checks, p.now.Sub(outage.Since), p.moment().Dice))
	p.wakeAt(outage.CheckAt)
}

// check looks whether a route is back, if it is time to. It launches a probe, or returns an item to try in its place.
func (p *pass) check(outage *queue.Outage, lanes []queue.Lane, g gate, backend queue.Backend) ([]queue.Item, error) {
	if outage.CheckAt.After(p.now) {
		p.wakeAt(outage.CheckAt)
		return nil, nil
	}
	if under := p.probes[outage.Route]; under != nil && !under.reported && !outage.TryItem {
		return nil, nil
	}
	p.countCheck(outage)
	tryItem := outage.TryItem || outage.Checks%itemEvery == 0 && !outage.Offline
	if outage.TryItem = false; outage.Offline {
		outage.Cause = "there is no network"
	}
	if err := p.tx.PutOutage(*outage); err != nil {
		return nil, err
	}

	if tryItem {
		if items, err := p.volunteer(outage, lanes, g); err != nil || len(items) > 0 {
			return items, err
		}
	}
	if outage.Offline {
		return nil, nil
	}
	return nil, p.planProbe(lanes[0], backend)
}

// volunteer picks the item to try in place of a probe: one that the user asked for, or else
// the one that has gone longest without a try, so that no item's own trouble keeps the others waiting.
func (p *pass) volunteer(outage *queue.Outage, lanes []queue.Lane, g gate) ([]queue.Item, error) {
	const considered = 32 // of each lane
	collides := g.shuns
	g.shuns = func(it queue.Item) bool { return collides(it) || wouldRepeat(it, outage) }
	var items []queue.Item
	for _, lane := range lanes {
		found, err := p.pick(lane, g, min(p.room(g, lane.Kind), 1)*considered)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	slices.SortStableFunc(items, func(a, b queue.Item) int {
		if a.Urged != b.Urged {
			return g.compare(a, b)
		}
		return a.TriedAt.Compare(b.TriedAt)
	})
	return items[:min(len(items), 1)], nil
}

// wouldRepeat reports whether the item was already sent into what looked like a portal.
// That redirect may have been the server's own, so it goes again only if something else is answering now.
func wouldRepeat(it queue.Item, outage *queue.Outage) bool {
	return it.Portal != "" && (outage.Portal == "" || outage.Portal == it.Portal)
}

func (p *pass) planProbe(lane queue.Lane, backend queue.Backend) error {
	if under := p.probes[lane.Route]; under != nil && !under.reported {
		return nil
	}
	samples, err := p.pick(lane, gate{shuns: func(queue.Item) bool { return false }}, 1)
	if len(samples) == 0 {
		return err
	}
	w, err := p.work(samples[0], backend)
	p.launches = append(p.launches, &probe{work: w})
	return err
}
