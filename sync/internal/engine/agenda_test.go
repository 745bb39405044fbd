package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/outbox/outbox/internal/queue"
)

// Each round takes a few backends from the line. They all have more work, and most have just succeeded.
func TestBackendsThatGoFirstLetTheOthersHaveTheirTurns(t *testing.T) {
	const backends, room = 100, 10
	a, random := newAgenda(), rand.New(rand.NewPCG(1, 2))
	for i := range backends {
		a.add(queue.Origin(fmt.Sprint("http://backend", i)))
	}
	lastTurns, wentFirst := map[queue.Origin]int{}, 0
	const rounds, longestWait = 1000, backends / room * (maxStays + 1)
	for round := range rounds {
		var taken []queue.Origin
		for range room {
			origin := a.take()
			if round-lastTurns[origin] > longestWait {
				t.Fatalf("%s waited from round %d to %d", origin, lastTurns[origin], round)
			}
			if a.wentFirst(origin) {
				wentFirst++
			}
			taken, lastTurns[origin] = append(taken, origin), round
		}
		a.add(taken...)
		slices.Sort(taken)
		a.addFirst(slices.DeleteFunc(taken, func(queue.Origin) bool { return random.IntN(10) == 0 }))
		if distinct := slices.Compact(slices.Sorted(slices.Values(a.line))); len(a.line) != backends ||
			len(distinct) != backends {
			t.Fatalf("the line has %d places, for %d backends", len(a.line), len(distinct))
		}
	}
	if len(lastTurns) != backends || wentFirst < rounds*room/2 {
		t.Errorf("%d backends had a turn, and %d turns kept their connections", len(lastTurns), wentFirst)
	}
}
