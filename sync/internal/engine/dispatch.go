package engine

import (
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// maxPerKind is how many items of one kind run at once in the [queue.KindPool].
const maxPerKind = 4

// candidates is what one backend could start now, best first.
type candidates struct {
	backend *trackedBackend
	items   []queue.Item
	trial   bool
}

// dispatch claims the items that may start now.
func (p *pass) dispatch() error {
	if p.stopping || p.isPausedForShortage() {
		return nil
	}
	lanes, err := p.tx.ReadyLanes()
	if err != nil {
		return err
	}
	lanes = slices.DeleteFunc(lanes, func(l queue.Lane) bool {
		if p.draining.Load() && l.Kind != queue.KindPing { // a job's last ping would else wait for the next sender
			return true
		}
		return p.Handlers[l.Kind] == nil || p.settings.Held && !p.kinds[l.Kind].Local || !p.met(l.Conditions)
	})
	running := p.running()
	p.perKind = map[queue.Kind]int{}
	for _, a := range running {
		if !runsOnceASlot(a.work.Item) {
			p.perKind[a.work.Item.Kind]++
		}
	}
	var all []candidates
	for len(lanes) > 0 {
		n := 1
		for n < len(lanes) && lanes[n].Origin == lanes[0].Origin {
			n++
		}
		found, err := p.findCandidates(lanes[:n], running)
		if err != nil {
			return err
		}
		all, lanes = append(all, found), lanes[n:]
	}
	p.reserveInTurns(all, work.MaxAttempts()-len(running))
	return p.claim(p.toStart)
}

// findCandidates gathers what may start from the lanes of one backend.
func (p *pass) findCandidates(lanes []queue.Lane, running []*attempt) (candidates, error) {
	backend, err := p.backend(lanes[0].Origin)
	if err != nil {
		return candidates{}, err
	}
	g := p.gate(backend, running)
	lanes = slices.DeleteFunc(slices.Clone(lanes), func(l queue.Lane) bool {
		tokenDue := !backend.TokenFailure.RetryAt.After(p.now)
		return p.kinds.Signs(backend.Credential, l) && (backend.SignedOut != 0 || !tokenDue)
	})
	var items []queue.Item
	for _, lane := range lanes {
		var found []queue.Item
		if outage := p.ongoingOutage(lane.Route); outage != nil {
			found, err = p.checkOutage(outage, lanes, g, backend.Backend)
		} else {
			found, err = p.pick(lane, g, p.room(g, lane))
		}
		if err != nil {
			return candidates{}, err
		}
		items = append(items, found...)
	}
	slices.SortFunc(items, g.compare)
	if g.trial {
		items = items[:min(len(items), 1)]
	}
	return candidates{backend, p.fitSlots(items, g, backend.Backend), g.trial}, nil
}

// fitSlots drops the items for which their backend has no slot, or no room in its rate.
func (p *pass) fitSlots(items []queue.Item, g gate, backend queue.Backend) []queue.Item {
	items = slices.DeleteFunc(items, func(it queue.Item) bool {
		if it.IsLarge() {
			g.largeSlots--
		}
		return it.IsLarge() && g.largeSlots < 0
	})
	wanted := 0
	for _, it := range items {
		if p.takesSlot(it.Kind) {
			wanted++
		}
	}
	allowed := p.fitRate(backend, min(wanted, g.slots), g.slots < backend.Slots())
	kept := items[:0]
	for _, it := range items {
		switch {
		case !p.takesSlot(it.Kind):
			kept = append(kept, it)
		case allowed > 0:
			kept, allowed = append(kept, it), allowed-1
		}
	}
	return kept
}

// fitRate returns how many of the wanted items a backend's rate lets start now.
// The others stay pending, so that an item which only waits for its turn is not shown or recorded as running.
func (p *pass) fitRate(b queue.Backend, wanted int, anyRunning bool) int {
	if b.Rate == 0 || wanted == 0 {
		return wanted
	}
	allowance := p.Client.Pacer().Allowance(b)
	allowed := min(wanted, max(int(allowance), 0))
	if allowance < 0 && !anyRunning { // a job would take every turn for as long as it runs, unless one item joins the line
		allowed = 1
	}
	if allowed < wanted {
		p.busy = true
		missing := max(0, 1-(allowance-float64(allowed)))
		p.wakeAt(p.now.Add(time.Duration(missing/b.Rate*float64(time.Second)) + time.Millisecond))
	}
	return allowed
}

// reserveInTurns takes one item from each backend in turn, going on from the last one served.
func (p *pass) reserveInTurns(all []candidates, room int) {
	next := max(0, slices.IndexFunc(all, func(c candidates) bool { return c.backend.Origin > p.served }))
	line := slices.Concat(all[next:], all[:next])
	for ; len(line) > 0 && room > 0; line = line[1:] {
		c := line[0]
		if len(c.items) == 0 {
			continue
		}
		it := c.items[0]
		c.items = c.items[1:]
		line = append(line, c)
		if p.takesSlot(it.Kind) || p.perKind[it.Kind] < maxPerKind {
			p.reserve(it, c)
			room--
		}
	}
}

// reserve puts an item among those that start once the pass has committed.
func (p *pass) reserve(it queue.Item, from candidates) {
	w := work.Work{Item: it, Backend: from.backend.Backend, Now: p.Now, SkipProbe: p.ongoingOutage(it.Route) != nil}
	p.toStart = append(p.toStart, &attempt{work: w, trial: from.trial})
	p.perKind[it.Kind]++
	p.served = it.Origin
	if runsOnceASlot(it) {
		p.busy = true
		p.wakeAt(p.now) // its place is free again in the next pass
	}
}

// runsOnceASlot reports whether an item runs as cron would run it. It may never end, so it takes no other's place.
func runsOnceASlot(it queue.Item) bool { return it.AtMostOnce && it.IsRun() }

// claim marks the attempts' items as running, and reads what their handlers need.
func (p *pass) claim(attempts []*attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	items, ids := make([]*queue.Item, len(attempts)), make([]queue.ID, len(attempts))
	for i, a := range attempts {
		items[i], ids[i] = &a.work.Item, a.work.Item.ID
	}
	if err := p.tx.Claim(p.now, items...); err != nil {
		return err
	}
	payloads, err := p.tx.Payloads(ids...)
	if err != nil {
		return err
	}
	for i, a := range attempts {
		a.work.Payload = payloads[i]
		if p.kinds[a.work.Item.Handler()].Stateless {
			continue
		}
		if a.work.Checkpoint, err = p.tx.Checkpoint(a.work.Item); err != nil {
			return err
		}
	}
	return nil
}
