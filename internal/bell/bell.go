// Package bell is a wake-up that never blocks and is never lost.
package bell

// Bell remembers that it was rung until someone receives from it. Many rings count as one.
type Bell chan struct{}

// New makes a silent bell.
func New() Bell { return make(Bell, 1) }

// Ring wakes whoever waits on the bell, now or next.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
