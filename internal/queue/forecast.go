package queue

import (
	"fmt"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/text"
)

// Range is the least and the most that the wait after the n-th failure can be.
func (p Policy) Range(n int) (least, most time.Duration) { return p.Floor, max(p.Floor, p.Ceiling(n)) }

// Waits is how many waits come before an item pauses.
func (p Policy) Waits() int { return p.Attempts - 1 }

// meanWait is the mean of max(floor, random(0, most)), in seconds.
func (p Policy) meanWait(n int) float64 {
	least, most := p.Range(n)
	return (most.Seconds() + least.Seconds()*least.Seconds()/most.Seconds()) / 2
}

// Forecast says how long an item that keeps failing is tried: "Pauses after about 4 min, 8 min 28 s at most."
func (p Policy) Forecast() string {
	if p.Waits() == 0 {
		return "Pauses at the first failure."
	}
	var mean, longest float64 // in seconds, since a Duration could overflow
	for n := 1; n <= p.Waits(); n++ {
		_, most := p.Range(n)
		mean, longest = mean+p.meanWait(n), longest+most.Seconds()
	}
	return fmt.Sprintf("Pauses after about %s, %s at most.", spell(mean, 1), spell(longest, 2))
}

// CapNote says what part the cap plays. It plays none unless reached is true.
func (p Policy) CapNote() (note string, reached bool) {
	if p.Waits() == 0 {
		return "Nothing waits, so the cap is never reached.", false
	}
	if p.Floor > p.Cap {
		return "The floor is above the cap, so every wait is " + Span(p.Floor) + ".", false
	}
	for n := 1; n <= p.Waits(); n++ {
		if p.Ceiling(n) == p.Cap {
			return "The cap applies after " + text.Count(n, "failure", "failures") + ".", true
		}
	}
	_, most := p.Range(p.Waits())
	return "The cap is never reached: the longest wait is " + Span(most) + ".", false
}

// Lasting returns the policy with a new cap, and enough attempts to go on for about so long.
func (p Policy) Lasting(span, newCap time.Duration) Policy {
	p.Cap, p.Attempts = newCap, 1
	for left := span.Seconds(); left > 0; p.Attempts++ {
		left -= p.meanWait(p.Attempts)
	}
	return p
}

// Span writes a duration for reading, in two units at most: "8 min 28 s".
func Span(d time.Duration) string { return spell(d.Seconds(), 2) }

var spanUnits = []struct {
	seconds   float64
	one, many string
}{{365 * 86400, "year", "years"}, {86400, "day", "days"}, {3600, "h", "h"}, {60, "min", "min"}, {1, "s", "s"}, {0.001, "ms", "ms"}}

// spell rounds to the largest units that fit.
func spell(seconds float64, units int) string {
	first := 0
	for first < len(spanUnits)-1 && seconds < spanUnits[first].seconds {
		first++
	}
	used := spanUnits[first:min(first+units, len(spanUnits))]
	seconds += used[len(used)-1].seconds / 2
	var parts []string
	for _, unit := range used {
		if n := int(seconds / unit.seconds); n > 0 {
			parts, seconds = append(parts, text.Count(n, unit.one, unit.many)), seconds-float64(n)*unit.seconds
		}
	}
	return strings.Join(parts, " ")
}
