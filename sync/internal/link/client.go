package link

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
)

// patience is how long a sender may take to answer before it counts as not sending.
const patience = 3 * time.Second

// Ask returns the sender's state. A sender that takes the call and does not answer it is stuck.
func Ask(ctx context.Context, dir home.Dir) (state queue.Sender, stuck bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	state, answered := request(ctx, dir, verbAsk)
	return state, !answered && ctx.Err() != nil
}

// Quit tells every resident to end. It does not wait for them.
func Quit(ctx context.Context, dir home.Dir) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request(ctx, dir, verbQuit)
}

// AwaitIdle waits for a sender, and then until that has tried all that is due.
func AwaitIdle(ctx context.Context, dir home.Dir) (state queue.Sender) {
	persist(ctx, dir, func() (over bool) {
		state, over = request(ctx, dir, verbIdle)
		return over
	})
	return state
}

// Watch calls changed at once and after each change, until ctx ends.
func Watch(ctx context.Context, dir home.Dir, changed func(queue.Sender)) {
	persist(ctx, dir, func() bool {
		if c := dial(ctx, dir, verbWatch); c != nil {
			defer c.hangUp()
			for updates := json.NewDecoder(c); ; {
				var state queue.Sender
				if updates.Decode(&state) != nil {
					break
				}
				changed(state)
			}
		}
		if ctx.Err() == nil {
			changed(queue.Sender{})
		}
		return false
	})
}

func request(ctx context.Context, dir home.Dir, want verb) (state queue.Sender, answered bool) {
	c := dial(ctx, dir, want)
	if c == nil {
		return state, false
	}
	defer c.hangUp()
	answered = json.NewDecoder(c).Decode(&state) == nil
	return state, answered
}

// persist calls try until it is satisfied or ctx ends: at once, and after each touch.
func persist(ctx context.Context, dir home.Dir, try func() (satisfied bool)) {
	var touched <-chan fsnotify.Event
	var overflowed <-chan error
	var tick <-chan time.Time
	files, err := fsnotify.NewWatcher()
	if err == nil {
		defer files.Close()
		touched, overflowed, err = files.Events, files.Errors, files.Add(dir.Runtime())
	}
	if err != nil { // editors often use up all of a user's inotify watches
		tick = time.Tick(time.Second)
	}
	for ctx.Err() == nil && !try() {
		select {
		case <-touched:
		case <-overflowed: //nolint:errcheck // lost events are a reason to look too
		case <-tick:
		case <-ctx.Done():
		}
	}
}
