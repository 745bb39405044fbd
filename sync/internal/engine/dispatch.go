package engine

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// offer is what one backend could start now, best first.
type offer struct {
	backend *trackedBackend
	items   []queue.Item
	trial   bool
}

// maxJobs is how many items of one kind, other than requests, run at once.
// They take none of a backend's slots, so a long job never starves a request.
const maxJobs = 4

// dispatch claims the items that may start now.
func (p *pass) dispatch() error {
	if p.draining.Load() {
		return nil
	}
	lanes, err := p.tx.ReadyLanes()
	if err != nil {
		return err
	}
	lanes = slices.DeleteFunc(lanes, func(l queue.Lane) bool {
		return p.Handlers[l.Kind] == nil || p.settings.Held && l.Kind.Sends() || !p.met(l.Conditions)
	})

	flying := p.flying()
	p.running = map[queue.Kind]int{}
	for _, f := range flying {
		p.running[f.work.Item.Kind]++
	}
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
		it := o.items[0]
		o.items = o.items[1:]
		if offers = append(offers, o); it.Kind != queue.KindRequest && p.running[it.Kind] >= maxJobs {
			continue
		}
		p.board(it, o)
		room, p.turn = room-1, o.backend.Origin
	}
	return p.claim(p.takeOffs)
}

func (p *pass) board(it queue.Item, from offer) {
	f := &flight{work: work.Work{Item: it, Backend: from.backend.Backend, Now: p.Now}, trial: from.trial}
	if outage := p.outages[it.Route]; outage != nil {
		f.work.Insist = !outage.Cleared
	}
	p.takeOffs = append(p.takeOffs, f)
	p.running[it.Kind]++
	if limiter := p.limiters[it.Origin]; limiter != nil && it.Kind == queue.KindRequest {
		limiter.Allow()
	}
}

// claim marks the flights' items as running, and reads what their handlers need.
func (p *pass) claim(flights []*flight) error {
	if len(flights) == 0 {
		return nil
	}
	items, ids := make([]*queue.Item, len(flights)), make([]queue.ID, len(flights))
	for i, f := range flights {
		items[i], ids[i] = &f.work.Item, f.work.Item.ID
	}
	if err := p.tx.Claim(p.now, items...); err != nil {
		return err
	}
	payloads, err := p.tx.Payloads(ids...)
	for i := 0; err == nil && i < len(flights); i++ {
		w := &flights[i].work
		if w.Payload = payloads[i]; w.Item.Kind != queue.KindRequest {
			w.Checkpoint, err = p.tx.Checkpoint(w.Item)
		}
	}
	return err
}

func (p *pass) work(it queue.Item, backend queue.Backend) (w work.Work, err error) {
	w = work.Work{Item: it, Backend: backend, Now: p.Now}
	w.Payload, err = p.tx.Payload(it.ID)
	return w, err
}

// offer gathers what may start from the lanes of one backend.
func (p *pass) offer(lanes []queue.Lane, flying []*flight) (offer, error) {
	backend, err := p.backend(lanes[0].Origin)
	if err != nil {
		return offer{}, err
	}
	g := p.gate(backend, flying)
	o := offer{backend: backend, trial: g.trial}
	lanes = slices.DeleteFunc(slices.Clone(lanes), backend.AwaitsSignIn)
	for _, lane := range lanes {
		var items []queue.Item
		if outage := p.outages[lane.Route]; outage != nil && !outage.Cleared {
			sharing := slices.DeleteFunc(slices.Clone(lanes), func(l queue.Lane) bool { return l.Route != lane.Route })
			items, err = p.check(outage, sharing, g, backend.Backend)
		} else {
			items, err = p.pick(lane, g, p.room(g, lane.Kind))
		}
		if err != nil {
			return o, err
		}
		o.items = append(o.items, items...)
	}
	slices.SortFunc(o.items, g.compare)
	if g.trial {
		o.items = o.items[:min(len(o.items), 1)]
	}

	requests := 0
	for _, it := range o.items {
		if it.Kind == queue.KindRequest {
			requests++
		}
	}
	allowed := p.pace(backend.Backend, min(requests, g.slots))
	o.items = slices.DeleteFunc(o.items, func(it queue.Item) bool {
		if it.Kind == queue.KindRequest {
			allowed--
		}
		return it.Kind == queue.KindRequest && allowed < 0
	})
	return o, nil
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
		p.busy = true
		missing := max(0, 1-(tokens-float64(allowed)))
		p.wakeAt(p.now.Add(time.Duration(missing/b.Rate*float64(time.Second)) + time.Millisecond))
	}
	return allowed
}
