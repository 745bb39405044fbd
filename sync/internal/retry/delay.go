// Package retry holds the rules for what follows an attempt, as pure functions.
package retry

import (
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// MaxHold is the longest that a Retry-After or an open breaker keeps back a whole backend.
const MaxHold = 5 * time.Minute

// Dice is a random number in [0, 1).
type Dice float64

// of is a random part of d, in the whole milliseconds that the records keep.
func (r Dice) of(d time.Duration) time.Duration {
	return time.Duration(float64(r) * float64(d)).Truncate(time.Millisecond)
}

// Backoff is the wait after the n-th failure in a row, with full jitter.
func Backoff(p queue.Policy, n int, dice Dice) time.Duration {
	return max(p.Floor, dice.of(p.Ceiling(n)))
}

// ProbeDelay is the wait after the n-th check of a backend that has been out for so long.
func ProbeDelay(p queue.Policy, n int, lasted time.Duration, dice Dice) time.Duration {
	if lasted < 10*time.Minute {
		return backoffWithin(30*time.Second, p, n, dice)
	}
	return backoffWithin(5*time.Minute, p, n, dice)
}

// backoffWithin lowers the cap, where cutting the result would lose the jitter.
func backoffWithin(limit time.Duration, p queue.Policy, n int, dice Dice) time.Duration {
	p.Cap, p.Floor = min(p.Cap, limit), min(p.Floor, limit)
	return Backoff(p, n, dice)
}

// askedDelay is the wait for a Retry-After: never less, and up to a tenth more
// so that a fleet does not return in step.
func askedDelay(p queue.Policy, asked time.Duration, dice Dice) time.Duration {
	return max(p.Floor, asked+dice.of(asked/10))
}
