package engine

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/retry"
	"github.com/outbox/outbox/sync/internal/work"
)

// offer is what one backend could start now, best first.
type offer struct {
	backend *trackedBackend
	items   []queue.Item
	trial   bool
}

// dispatch claims the items that may start now.
func (p *pass) dispatch() error {
	if p.settings.Held || p.draining.Load() {
		return nil
	}
	if err := p.tx.WakeDue(p.now); err != nil {
		return err
	}
	lanes, err := p.tx.ReadyLanes()
	if err != nil {
		return err
	}
	lanes = slices.DeleteFunc(lanes, func(l queue.Lane) bool { return p.Handlers[l.Kind] == nil })

	flying := p.flying()
	var offers []offer
	for len(lanes) > 0 {
		n := 1
		for n < len(lanes) && lanes[n].Origin == lanes[0].Origin {
			n++
		}
		o, err := p.offer(lanes[:n], flying)
		if err != nil {
			return err
		}
		offers, lanes = append(offers, o), lanes[n:]
	}
	return p.claimInTurns(offers, maxFlights-len(flying))
}

// claimInTurns takes one item from each backend in turn, going on from the last one served.
func (p *pass) claimInTurns(offers []offer, room int) error {
	next := max(0, slices.IndexFunc(offers, func(o offer) bool { return o.backend.Origin > p.turn }))
	offers = slices.Concat(offers[next:], offers[:next])
	for ; len(offers) > 0 && room > 0; offers = offers[1:] {
		o := offers[0]
		if len(o.items) == 0 {
			continue
		}
		if err := p.claim(o.items[0], o); err != nil {
			return err
		}
		o.items, room, p.turn = o.items[1:], room-1, o.backend.Origin
		offers = append(offers, o)
	}
	return nil
}

func (p *pass) claim(it queue.Item, from offer) error {
	if err := p.tx.Claim(&it, p.now); err != nil {
		return err
	}
	w, err := p.work(it, from.backend.Backend)
	p.takeOffs = append(p.takeOffs, &flight{work: w, trial: from.trial})
	if limiter := p.limiters[it.Origin]; limiter != nil {
		limiter.Allow()
	}
	return err
}

func (p *pass) work(it queue.Item, backend queue.Backend) (work.Work, error) {
	payload, err := p.tx.Payload(it.ID)
	return work.Work{Item: it, Payload: payload, Backend: backend, Now: p.Now}, err
}

// offer gathers what may start from the lanes of one backend.
func (p *pass) offer(lanes []queue.Lane, flying []*flight) (offer, error) {
	backend, err := p.backend(lanes[0].Origin)
	if err != nil {
		return offer{}, err
	}
	g := p.gate(backend, flying)
	o := offer{backend: backend, trial: g.trial}
	for _, lane := range lanes {
		var items []queue.Item
		if outage := p.outages[lane.Route]; outage != nil && !outage.Cleared {
			items, err = p.check(outage, lane, g, backend.Backend)
		} else {
			items, err = p.pick(lane, g)
		}
		if err != nil {
			return o, err
		}
		o.items = append(o.items, items...)
	}
	slices.SortFunc(o.items, g.compare)
	o.items = o.items[:p.pace(backend.Backend, min(len(o.items), g.room))]
	return o, nil
}

// gate is what a backend lets through at one moment.
type gate struct {
	room      int
	trial     bool // its breaker is open, and the item with the fewest attempts goes
	urgedOnly bool // it is under a Retry-After, which only the user overrides
	shuns     func(queue.Item) bool
}

func (p *pass) gate(b *trackedBackend, flying []*flight) gate {
	// Holds are short, unless the clock was set back while Outbox was off.
	for _, end := range []*time.Time{&b.HoldUntil, &b.Breaker.TrialAt} {
		if limit := p.now.Add(retry.MaxHold); end.After(limit) {
			*end, b.changed = limit, true
		}
		if end.After(p.now) {
			p.wakeAt(*end)
		}
	}
	g := gate{room: b.Slots(), trial: b.Breaker.Open(), urgedOnly: b.HoldUntil.After(p.now)}
	g.shuns = func(it queue.Item) bool {
		return slices.ContainsFunc(flying, func(f *flight) bool { return f.collides(it) })
	}
	cooling := b.Breaker.TrialAt.After(p.now)
	for _, f := range flying {
		if f.work.Item.Origin == b.Origin {
			g.room--
			cooling = cooling || f.trial
		}
	}
	if g.room = max(g.room, 0); g.trial && cooling {
		g.room = 0
	} else if g.trial {
		g.room = min(g.room, 1)
	}
	return g
}

// collides reports whether an item must wait for the flight to end, although its record is ready.
// That happens just after a cancel or an edit.
func (f *flight) collides(it queue.Item) bool {
	flying := &f.work.Item
	return it.ID == flying.ID || it.Group != "" && it.Group == flying.Group || it.Resource != "" && it.Resource == flying.Resource
}

// compare orders items by which should start first.
func (g gate) compare(a, b queue.Item) int {
	switch {
	case a.Urged && !b.Urged:
		return -1
	case b.Urged && !a.Urged:
		return 1
	case g.trial && a.Attempts != b.Attempts:
		return cmp.Compare(a.Attempts, b.Attempts)
	}
	return cmp.Compare(a.ID, b.ID)
}

// pick reads a lane's ready items until it has the ones that the gate would let through.
func (p *pass) pick(lane queue.Lane, g gate) ([]queue.Item, error) {
	if g.room == 0 {
		return nil, nil
	}
	var picked []queue.Item
	for it, err := range p.tx.Ready(lane) {
		switch {
		case err != nil || g.urgedOnly && !it.Urged:
			return picked, err
		case g.shuns(it):
			continue
		case !g.trial || len(picked) == 0:
			picked = append(picked, it)
		case it.Attempts < picked[0].Attempts:
			picked[0] = it
		}
		// Those that have failed are the oldest, so the search for a fresh one is short.
		if len(picked) == g.room && (!g.trial || it.Attempts == 0) {
			break
		}
	}
	return picked, nil
}

// pace returns how many of a backend's wanted items its rate allows now.
func (p *pass) pace(b queue.Backend, wanted int) int {
	if b.Rate == 0 {
		delete(p.limiters, b.Origin)
		return wanted
	}
	limiter := p.limiters[b.Origin]
	if limiter == nil || limiter.Limit() != rate.Limit(b.Rate) {
		// A burst of 10 ms lets a high rate be met although timers are coarse.
		limiter = rate.NewLimiter(rate.Limit(b.Rate), 1+int(min(b.Rate/100, maxFlights)))
		p.limiters[b.Origin] = limiter
	}
	tokens := limiter.Tokens()
	allowed := min(wanted, int(tokens))
	if allowed < wanted {
		p.paced = true
		missing := max(0, 1-(tokens-float64(allowed)))
		p.wakeAt(p.now.Add(time.Duration(missing/b.Rate*float64(time.Second)) + time.Millisecond))
	}
	return allowed
}
