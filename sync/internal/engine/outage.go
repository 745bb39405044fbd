package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// itemEvery is how often a real item goes in place of a probe, since a probe can be wrong.
const itemEvery = 10

// probe is a check of a route, from its start until its result is recorded.
type probe struct {
	work   work.Work // one of the items that wait for it
	cancel context.CancelFunc
	ended  bool

	// These are set by its own goroutine.
	result  work.Probe
	offline bool // there is no way to the backend, so nothing was sent
}

func (e *Engine) startProbe(ctx context.Context, p *probe) {
	e.probes[p.work.Item.Route] = p
	ctx, p.cancel = context.WithCancel(ctx)
	e.goroutines.Go(func() {
		defer p.cancel()
		origin := e.Client.FirstHop(p.work.Backend)
		p.offline = !origin.Loopback() && !e.Network.Reaches(ctx, origin)
		p.result = work.Probe{Cause: "there is no network"}
		if !p.offline {
			p.result = e.Client.Probe(ctx, p.work)
		}
		if ctx.Err() != nil {
			return
		}
		select {
		case e.probeResults <- p:
		case <-ctx.Done():
		}
	})
}

func (e *Engine) isProbing(route queue.Route) bool {
	p := e.probes[route]
	return p != nil && !p.ended
}

// outagesAt reads a backend's outages once.
func (p *pass) outagesAt(origin queue.Origin) (outages map[queue.Route]*queue.Outage, err error) {
	if p.outages[origin] == nil {
		p.outages[origin], err = p.tx.OutagesAt(origin)
	}
	return p.outages[origin], err
}

// rereadOutages lets this pass see the checks that it has itself brought forward, by making a job due.
func (p *pass) rereadOutages() error {
	maps.DeleteFunc(p.outages, func(_ queue.Origin, read map[queue.Route]*queue.Outage) bool { return len(read) > 0 })
	return nil
}

// ongoingOutage returns a route's outage, unless it has none or a probe has passed since.
func (l *look) ongoingOutage(route queue.Route) *queue.Outage {
	outage := l.outages[route.Origin][route]
	if outage == nil || outage.Cleared {
		return nil
	}
	return outage
}

// trackOutage starts or ends a route's outage, by what happened to a real item.
func (p *pass) trackOutage(route queue.Route, o work.Outcome) error {
	outages, err := p.outagesAt(route.Origin)
	if err != nil {
		return err
	}
	outage := outages[route]
	switch {
	case work.Is[work.Interrupted](o), work.Is[work.Shortage](o), !o.Unreached() && outage == nil:
		return nil
	case !o.Unreached():
		delete(outages, route)
		return p.tx.EndOutage(route)
	case outage == nil:
		outage = &queue.Outage{Route: route, Since: p.now, Cleared: true}
		outages[route] = outage
	}
	if outage.Cleared {
		outage.Cleared = false
		p.scheduleCheck(outage)
	}
	outage.Cause, outage.Portal = o.What, o.Portal()
	if outage.Portal != "" {
		outage.Cause = "what looks like a captive portal answers in its place"
	}
	return p.tx.PutOutage(*outage)
}

func (p *pass) recordProbes() error {
	for route, probe := range p.probes {
		if !probe.ended {
			continue
		}
		outages, err := p.outagesAt(route.Origin)
		if err != nil {
			return err
		}
		outage := outages[route]
		if outage == nil {
			continue
		}
		p.setOffline(outage, probe.offline)
		outage.Cleared = !probe.result.Failed()
		if !outage.Cleared {
			outage.Cause, outage.Portal = probe.result.Cause, probe.result.Portal
		}
		if err := p.tx.PutOutage(*outage); err != nil {
			return err
		}
	}
	return nil
}

// scheduleCheck counts a check and sets the time of the next. That is done as a check begins and not as it ends,
// so that a call for another check while it is under way is not overwritten.
func (p *pass) scheduleCheck(outage *queue.Outage) {
	// With no network, a backend may yet be on a link. Finding out can take a name lookup, which is left to the probe.
	online := outage.Origin.Loopback() || p.Network.Up()
	if online || outage.Checks == 0 {
		p.setOffline(outage, !online)
	}
	outage.Checks++
	outage.CheckAt = p.now.Add(p.rules().ProbeDelay(outage.Checks, p.now.Sub(outage.Since)))
}

// setOffline leaves the time with no network out of an outage's age.
func (p *pass) setOffline(outage *queue.Outage, offline bool) {
	if outage.Offline && !offline {
		outage.Since = p.now
	}
	outage.Offline = offline
}

// checkOutage looks whether a route is back, if it is time to. It plans a probe, or returns an item to try instead.
func (l *look) checkOutage(outage *queue.Outage, lanes []queue.Lane, g gate) ([]queue.Item, error) {
	if outage.CheckAt.After(l.now) {
		l.revisitAt(outage.CheckAt)
		return nil, nil
	}
	if l.isProbing(outage.Route) && !outage.TryItem {
		return nil, nil
	}
	l.scheduleCheck(outage)
	l.revisitAt(outage.CheckAt)
	tryItem := outage.TryItem || outage.Checks%itemEvery == 0 && !outage.Offline
	outage.TryItem = false
	if err := l.tx.PutOutage(*outage); err != nil {
		return nil, err
	}

	lanes = slices.DeleteFunc(slices.Clone(lanes), func(lane queue.Lane) bool { return lane.Route != outage.Route })
	if tryItem {
		items, err := l.pickTestItem(outage, lanes, g)
		if err != nil {
			return nil, err
		}
		if len(items) > 0 {
			return items, nil
		}
	}
	if l.isProbing(outage.Route) {
		return nil, nil
	}
	sample := slices.IndexFunc(lanes, func(lane queue.Lane) bool { return lane.Kind != queue.KindPing })
	return nil, l.planProbe(lanes[max(sample, 0)])
}

// pickTestItem picks the item to try in place of a probe: one that the user asked for, or else the one that has gone
// longest without a try, so that an item which can never connect does not keep the others waiting.
func (l *look) pickTestItem(outage *queue.Outage, lanes []queue.Lane, g gate) ([]queue.Item, error) {
	const considered = 32 // of each lane
	skip := g.skip
	g.skip = func(it queue.Item) bool { return skip(it) || mayHaveReachedServer(it, outage) }
	var items []queue.Item
	for _, lane := range lanes {
		found, err := l.pick(lane, g, min(l.room(g, lane), 1)*considered)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	slices.SortStableFunc(items, func(a, b queue.Item) int {
		if a.Urgent != b.Urgent {
			return g.compare(a, b)
		}
		return a.TriedAt.Compare(b.TriedAt)
	})
	return items[:min(len(items), 1)], nil
}

// mayHaveReachedServer reports whether an item was answered by what looked like a portal, and nothing else has answered
// since. That redirect may have been the server's own, in which case every further test would repeat the request.
func mayHaveReachedServer(it queue.Item, outage *queue.Outage) bool {
	return it.Portal != "" && (outage.Portal == "" || outage.Portal == it.Portal)
}

// planProbe plans a probe with the TLS options of a lane's first item.
func (l *look) planProbe(lane queue.Lane) error {
	samples, err := l.pick(lane, gate{skip: func(queue.Item) bool { return false }}, 1)
	if len(samples) == 0 {
		return err
	}
	payload, err := l.tx.Payload(samples[0].ID)
	w := work.Work{Item: samples[0], Payload: payload, Backend: l.backend.Backend, Now: l.Now}
	l.toProbe = append(l.toProbe, &probe{work: w})
	return err
}
