package link

import (
	"context"
	"encoding/json"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/view"
)

// answerTimeout is how long a sender may take to answer before it counts as not sending.
const answerTimeout = 3 * time.Second

// Ask returns the sender's state. A sender that accepts the connection and does not answer is stuck.
func Ask(ctx context.Context, dir home.Dir) (state view.Sender, stuck bool) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	state, answered := request(ctx, dir, verbAsk)
	return state, !answered && ctx.Err() != nil
}

// Quit tells every resident to end. It does not wait for them.
func Quit(ctx context.Context, dir home.Dir) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request(ctx, dir, verbQuit)
}

// AwaitIdle waits for a sender, and then until that has tried all that is due.
func (f *Feed) AwaitIdle(ctx context.Context) view.Sender {
	subscription := f.Subscribe()
	defer subscription.Close()
	for subscription.Next(ctx) {
		if state, answered := request(ctx, f.dir, verbIdle); answered {
			return state
		}
	}
	return view.Sender{}
}

func request(ctx context.Context, dir home.Dir, want verb) (state view.Sender, answered bool) {
	c := dial(ctx, dir, want)
	if c == nil {
		return state, false
	}
	defer c.close()
	answered = json.NewDecoder(c).Decode(&state) == nil
	return state, answered
}

// watch calls changed at once and after each change, until ctx ends.
// It follows the sender while there is one, and otherwise waits for the marker file to be touched.
func watch(ctx context.Context, dir home.Dir, changed func(Update)) {
	dir.WatchRuntime(ctx, func() {
		followSender(ctx, dir, changed)
		changed(Update{})
	})
}

// followSender returns when there is no sender, or no longer one.
func followSender(ctx context.Context, dir home.Dir, changed func(Update)) {
	c := dial(ctx, dir, verbWatch)
	if c == nil {
		return
	}
	defer c.close()
	updates := json.NewDecoder(c)
	for {
		var update Update
		if err := updates.Decode(&update); err != nil {
			return
		}
		changed(update)
	}
}
