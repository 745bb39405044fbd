package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/retry"
)

// trialPatience is how long a trial keeps back the next one. It may be a job that runs for hours.
const trialPatience = time.Minute

// gate is what a backend lets through at one moment.
type gate struct {
	slots     int  // for requests
	trial     bool // its breaker is open, and the one item with the fewest attempts goes
	cooling   bool // and not even that one yet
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
	g := gate{slots: b.Slots(), trial: b.Breaker.Open(), cooling: b.Breaker.TrialAt.After(p.now), urgedOnly: b.HoldUntil.After(p.now)}
	g.shuns = func(it queue.Item) bool {
		return p.Spares != nil && p.Spares(it) || slices.ContainsFunc(flying, func(f *flight) bool { return f.collides(it) })
	}
	for _, f := range flying {
		it := &f.work.Item
		if it.Origin == b.Origin && it.Kind == queue.KindRequest {
			g.slots = max(g.slots-1, 0)
		}
		if end := it.TriedAt.Add(trialPatience); it.Origin == b.Origin && g.trial && f.trial && end.After(p.now) {
			g.cooling = true
			p.wakeAt(end)
		}
	}
	return g
}

// room is how many items of a kind the gate has room for.
func (p *pass) room(g gate, kind queue.Kind) int {
	room := g.slots
	if kind != queue.KindRequest {
		room = max(maxJobs-p.running[kind], 0)
	}
	switch {
	case g.cooling:
		return 0
	case g.trial:
		return min(room, 1)
	}
	return room
}

// collides reports whether an item must wait for the flight to end, although its record is ready.
// That happens just after a cancel or an edit.
func (f *flight) collides(it queue.Item) bool {
	flying := &f.work.Item
	return it.ID == flying.ID || it.IsRun() && flying.IsRun() && it.Job == flying.Job ||
		it.Group != "" && it.Group == flying.Group || it.Resource != "" && it.Resource == flying.Resource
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
func (p *pass) pick(lane queue.Lane, g gate, room int) ([]queue.Item, error) {
	if room == 0 {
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
		if g.trial && it.Attempts == 0 || !g.trial && len(picked) == room {
			break
		}
	}
	return picked, nil
}
