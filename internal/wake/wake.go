// Package wake has a signal between goroutines that never blocks and is never lost, and a sleep that can be cut short.
package wake

import (
	"context"
	"time"
)

// Signal stays set until someone receives from it. Many notifications count as one.
type Signal chan struct{}

// New makes a signal that is not set.
func New() Signal { return make(Signal, 1) }

// Notify wakes whoever waits on the signal, now or next.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep waits for a while, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
