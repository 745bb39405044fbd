package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// agenda says which backends a pass must look at, so that one which only waits costs nothing.
// It holds nothing that a look at every backend would not find again.
type agenda struct {
	line   []queue.Origin // to be looked at now, in turn
	inLine map[queue.Origin]bool
	ahead  map[queue.Origin]bool // of those, the ones that are out of turn
	stays  map[queue.Origin]int  // how often in a row each has gone first

	timed []revisit // by time
	times map[queue.Origin]revisit
	busy  int // how many of the revisits are
}

// revisit is when a backend is to be looked at again, unless it is touched first.
type revisit struct {
	origin queue.Origin
	at     time.Time
	busy   bool // work will start then, and it is so soon that a flush waits for it
}

func compareRevisits(a, b revisit) int {
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.origin, b.origin))
}

func newAgenda() *agenda {
	return &agenda{
		inLine: map[queue.Origin]bool{}, ahead: map[queue.Origin]bool{}, stays: map[queue.Origin]int{},
		times: map[queue.Origin]revisit{},
	}
}

// add puts backends at the end of the line, unless they are in it.
func (a *agenda) add(origins ...queue.Origin) {
	for _, origin := range origins {
		if !a.inLine[origin] {
			a.line, a.inLine[origin] = append(a.line, origin), true
			a.forget(origin)
		}
	}
}

// maxStays bounds how often a backend goes first before it waits its turn again.
const maxStays = 8

// addFirst lets backends go on while their connections are open: there are too many to keep when each waits its turn.
// origins are in order.
func (a *agenda) addFirst(origins []queue.Origin) {
	if len(a.line) == 0 {
		return
	}
	origins = slices.DeleteFunc(origins, func(origin queue.Origin) bool { return a.stays[origin] >= maxStays })
	for _, origin := range origins {
		a.inLine[origin], a.ahead[origin] = true, true
		a.stays[origin]++
		a.forget(origin)
	}
	a.line = slices.Concat(origins, slices.DeleteFunc(a.line, func(origin queue.Origin) bool {
		_, moved := slices.BinarySearch(origins, origin)
		return moved
	}))
}

// wentFirst reports whether a backend was last taken out of turn.
func (a *agenda) wentFirst(origin queue.Origin) bool { return a.stays[origin] > 0 }

// addDue adds the backends whose time has come.
func (a *agenda) addDue(now time.Time) {
	for len(a.timed) > 0 && !a.timed[0].at.After(now) {
		a.add(a.timed[0].origin)
	}
}

func (a *agenda) take() queue.Origin {
	origin := a.line[0]
	a.line = a.line[1:]
	if !a.ahead[origin] {
		delete(a.stays, origin)
	}
	delete(a.inLine, origin)
	delete(a.ahead, origin)
	return origin
}

// plan sets the next look at a backend that has been taken from the line.
func (a *agenda) plan(r revisit) {
	if r.at.IsZero() {
		return
	}
	i, _ := slices.BinarySearchFunc(a.timed, r, compareRevisits)
	a.timed, a.times[r.origin] = slices.Insert(a.timed, i, r), r
	if r.busy {
		a.busy++
	}
}

func (a *agenda) forget(origin queue.Origin) {
	r, planned := a.times[origin]
	if !planned {
		return
	}
	i, _ := slices.BinarySearchFunc(a.timed, r, compareRevisits)
	a.timed = slices.Delete(a.timed, i, i+1)
	delete(a.times, origin)
	if r.busy {
		a.busy--
	}
}

// next is the earliest time for a look, or zero.
func (a *agenda) next() time.Time {
	if len(a.timed) == 0 {
		return time.Time{}
	}
	return a.timed[0].at
}
