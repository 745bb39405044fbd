package link

import (
	"context"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
)

// Announcer tells the other processes of the changes that this one makes.
type Announcer struct {
	Dir home.Dir

	mu      sync.Mutex
	touched time.Time
	pending *time.Timer // for a touch that came too soon after the last
}

// Announce is called before changing the records, and its result after. The
// sender wakes when the connection closes, so it hears even if this process dies in between.
func (a *Announcer) Announce() (done func()) {
	ctx := context.Background()
	early := dial(ctx, a.Dir, verbChange)
	return func() {
		if early != nil {
			early.close()
		}
		// The sender may have started, or been replaced, meanwhile.
		if late := dial(ctx, a.Dir, verbChange); late != nil {
			late.close()
		} else {
			a.touchSoon()
		}
	}
}

// touchSoon tells the watchers no more often than a sender would.
func (a *Announcer) touchSoon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.pending != nil:
	case time.Since(a.touched) < updateEvery:
		a.pending = time.AfterFunc(updateEvery, a.Flush)
	default:
		a.touch()
	}
}

// Flush tells at once what has not been told yet.
func (a *Announcer) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending != nil {
		a.pending.Stop()
		a.touch()
	}
}

func (a *Announcer) touch() {
	touch(a.Dir)
	a.touched, a.pending = time.Now(), nil
}
