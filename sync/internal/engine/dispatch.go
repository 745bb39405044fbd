package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// maxPerKind is how many items of one kind run at once in the [queue.KindPool].
const maxPerKind = 4

// These apply when there are more backends with work than room for attempts.
const (
	perTurn      = 4           // how many items a backend is sure to start when its turn comes
	quickAttempt = time.Second // a backend that answers sooner keeps its turn for a while
)

// look is a pass's look at one backend.
type look struct {
	*pass
	backend *trackedBackend
	running []*attempt // at any backend

	items   []queue.Item // what could start now, best first
	trial   bool
	revisit revisit
	again   bool // something that no record tells of keeps an item back, so the next pass looks too
}

func (l *look) revisitAt(t time.Time) { l.revisit.at = earliest(l.revisit.at, t) }

// dispatch claims the items that may start now.
func (p *pass) dispatch() error {
	if p.stopping {
		return nil
	}
	if err := p.fillAgenda(); err != nil {
		return err
	}
	if p.isPausedForShortage() {
		return nil
	}
	running := p.running()
	p.perKind = map[queue.Kind]int{}
	for _, a := range running {
		if !runsOnceASlot(a.work.Item) {
			p.perKind[a.work.Item.Kind]++
		}
	}
	room := work.MaxAttempts() - len(running)
	var looks []*look
	for sure := 0; sure < room && len(p.agenda.line) > 0; {
		l, err := p.lookAt(p.agenda.take(), running)
		if err != nil {
			return err
		}
		looks = append(looks, l)
		if len(l.items) > 0 && p.takesSlot(l.items[0].Kind) {
			sure += min(len(l.items), perTurn)
		}
	}
	for _, l := range p.reserveInTurns(looks, room) {
		p.agenda.add(l.backend.Origin)
	}
	for _, l := range looks {
		if !p.agenda.inLine[l.backend.Origin] {
			p.agenda.plan(l.revisit)
		}
		if l.again {
			p.again = append(p.again, l.backend.Origin)
		}
	}
	p.wakeAt(p.agenda.next())
	workIsComing := p.agenda.busy > 0 || slices.ContainsFunc(p.bulks, func(b queue.Bulk) bool { return b.Accepted })
	p.busy = p.busy || workIsComing && !p.draining.Load()
	return p.claim(p.toStart)
}

// fillAgenda puts in line the backends where something has changed, ended or come due.
func (p *pass) fillAgenda() error {
	if p.triggers.started || p.faults > 0 || p.triggers.clockJump != 0 {
		*p.agenda = *newAgenda()
		if err := p.tx.TouchAll(); err != nil {
			return err
		}
	}
	touched, err := p.tx.TakeTouched()
	p.freed = map[queue.Origin]int{}
	for _, a := range p.attempts {
		if a.ended {
			touched = append(touched, a.work.Item.Origin)
		}
		if a.ended && a.duration < quickAttempt && a.outcome.Succeeded() {
			p.freed[a.work.Item.Origin]++
		}
	}
	for route, probe := range p.probes {
		if probe.ended {
			touched = append(touched, route.Origin)
		}
	}
	slices.Sort(touched)
	p.agenda.addFirst(slices.Sorted(maps.Keys(p.freed)))
	p.agenda.add(p.lookAgain...)
	p.agenda.addDue(p.now)
	p.agenda.add(touched...)
	return err
}

// lookAt gathers what may start at one backend.
func (p *pass) lookAt(origin queue.Origin, running []*attempt) (*look, error) {
	backend, backendErr := p.backend(origin)
	outages, outagesErr := p.outagesAt(origin)
	lanes, lanesErr := p.tx.ReadyLanes(origin)
	if err := cmp.Or(backendErr, outagesErr, lanesErr); err != nil {
		return nil, err
	}
	l := &look{pass: p, backend: backend, running: running, revisit: revisit{origin: origin}}
	lanes = slices.DeleteFunc(lanes, l.isClosed)
	if len(lanes) > 0 {
		if err := l.findItems(lanes); err != nil {
			return nil, err
		}
	}
	if len(outages) == 0 {
		return l, nil
	}
	return l, p.tx.EndIdleOutages(origin)
}

// isClosed reports whether this engine starts nothing from a lane just now, whatever its backend's health.
func (l *look) isClosed(lane queue.Lane) bool {
	switch {
	case l.draining.Load() && lane.Kind != queue.KindPing: // a job's last ping would else wait for the next sender
		return true
	case l.Handlers[lane.Kind] == nil, l.settings.Held && !l.kinds[lane.Kind].Local:
		return true
	}
	met := l.met(lane.Conditions)
	l.again = l.again || !met && l.unmet == nil
	return !met
}

func (l *look) findItems(lanes []queue.Lane) error {
	g := l.gate()
	if l.agenda.wentFirst(l.backend.Origin) { // it may use its open connections, and no more
		g.slots = min(g.slots, max(l.freed[l.backend.Origin], 1))
		l.revisitAt(l.now.Add(quickAttempt)) // in case those turn out slow
	}
	if l.backend.SignedOut != 0 || l.backend.TokenFailure.RetryAt.After(l.now) {
		lanes = slices.DeleteFunc(lanes, func(lane queue.Lane) bool { return l.kinds.Signs(l.backend.Credential, lane) })
	}
	var items []queue.Item
	for _, lane := range lanes {
		var found []queue.Item
		var err error
		if outage := l.ongoingOutage(lane.Route); outage != nil {
			found, err = l.checkOutage(outage, lanes, g)
		} else {
			found, err = l.pick(lane, g, l.room(g, lane))
		}
		if err != nil {
			return err
		}
		items = append(items, found...)
	}
	slices.SortFunc(items, g.compare)
	if g.trial {
		items = items[:min(len(items), 1)]
	}
	l.items, l.trial = l.fitSlots(items, g), g.trial
	return nil
}

// fitSlots drops the items for which their backend has no slot, or no room in its rate.
func (l *look) fitSlots(items []queue.Item, g gate) []queue.Item {
	items = slices.DeleteFunc(items, func(it queue.Item) bool {
		if it.IsLarge() {
			g.largeSlots--
		}
		return it.IsLarge() && g.largeSlots < 0
	})
	wanted := 0
	for _, it := range items {
		if l.takesSlot(it.Kind) {
			wanted++
		}
	}
	allowed := l.fitRate(min(wanted, g.slots), g.slots < l.backend.Slots())
	kept := items[:0]
	for _, it := range items {
		switch {
		case !l.takesSlot(it.Kind):
			kept = append(kept, it)
		case allowed > 0:
			kept, allowed = append(kept, it), allowed-1
		}
	}
	return kept
}

// fitRate returns how many of the wanted items a backend's rate lets start now.
// The others stay pending, so that an item which only waits for its turn is not shown or recorded as running.
func (l *look) fitRate(wanted int, anyRunning bool) int {
	b := l.backend.Backend
	if b.Rate == 0 || wanted == 0 {
		return wanted
	}
	allowance := l.Client.Pacer().Allowance(b)
	allowed := min(wanted, max(int(allowance), 0))
	if allowance < 0 && !anyRunning { // a job would take every turn for as long as it runs, unless one item joins the line
		allowed = 1
	}
	if allowed < wanted {
		l.revisit.busy = true
		missing := max(0, 1-(allowance-float64(allowed)))
		l.revisitAt(l.now.Add(time.Duration(missing/b.Rate*float64(time.Second)) + time.Millisecond))
	}
	return allowed
}

// reserveInTurns takes one item from each backend in turn. It returns those that still have some, the next one first.
func (p *pass) reserveInTurns(looks []*look, room int) (left []*look) {
	line := slices.DeleteFunc(slices.Clone(looks), func(l *look) bool { return len(l.items) == 0 })
	for ; len(line) > 0 && room > 0; line = line[1:] {
		l := line[0]
		it := l.items[0]
		if l.items = l.items[1:]; len(l.items) > 0 {
			line = append(line, l)
		}
		if p.takesSlot(it.Kind) || p.perKind[it.Kind] < maxPerKind {
			p.reserve(it, l)
			room--
		}
	}
	return line
}

// reserve puts an item among those that start once the pass has committed.
func (p *pass) reserve(it queue.Item, from *look) {
	w := work.Work{Item: it, Backend: from.backend.Backend, Now: p.Now, SkipProbe: from.ongoingOutage(it.Route) != nil}
	p.toStart = append(p.toStart, &attempt{work: w, trial: from.trial})
	p.perKind[it.Kind]++
	// Its backend may now wait for the end of a trial, or have other items that this one was picked before.
	from.again = from.again || from.trial || w.SkipProbe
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
