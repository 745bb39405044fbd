package link

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/internal/wake"
)

// A subscriber gets a few updates at once, and then one in each updateEvery, however busy the outbox is.
const (
	updateEvery = 20 * time.Millisecond
	updateBurst = 4
)

// Feed is the one source of changes in a process, for any number of subscribers.
//
// While this process is the sender, the engine tells the feed directly.
// Otherwise the feed keeps one connection to the sender, for as long as it has a subscriber.
type Feed struct {
	dir home.Dir

	mu          sync.Mutex
	subscribers map[*Subscription]struct{}
	latest      Update
	current     bool        // latest is being kept up to date
	own         view.Sender // what this process says of itself when it is the sender
	sending     bool
	warnings    map[string]string // by topic

	stopWatching func()        // nil unless another process is being watched
	watchEnded   chan struct{} // closed when the last such watch has let go of its descriptors
}

// Update says that the records may have changed, and how the sender is.
type Update struct {
	view.Sender
	Quit bool   // the user has told every resident to quit
	Seq  uint64 `json:"-"` // grows with each update of one feed
}

// NewFeed makes the feed of the outbox in dir. It holds nothing open until it has a subscriber.
func NewFeed(dir home.Dir) *Feed {
	ended := make(chan struct{})
	close(ended)
	return &Feed{dir: dir, subscribers: map[*Subscription]struct{}{}, warnings: map[string]string{}, watchEnded: ended}
}

// Subscription is one reader's place in a feed. Updates that come while it is busy count as one.
type Subscription struct {
	feed    *Feed
	changed wake.Signal
	limit   *rate.Limiter
	quit    bool
}

// Subscribe starts a subscription, whose first update comes as soon as the sender's state is known.
func (f *Feed) Subscribe() *Subscription {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &Subscription{feed: f, changed: wake.New(), limit: rate.NewLimiter(rate.Every(updateEvery), updateBurst)}
	f.subscribers[s] = struct{}{}
	if f.current {
		s.changed.Notify()
	}
	f.chooseSourceLocked()
	return s
}

// Next waits for an update. It reports false if ctx ends first.
func (s *Subscription) Next(ctx context.Context) bool {
	wake.Sleep(ctx, s.limit.Reserve().Delay())
	select {
	case <-s.changed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Update is the latest update.
func (s *Subscription) Update() Update {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	update := s.feed.latest
	update.Quit = s.quit
	return update
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	delete(s.feed.subscribers, s)
	s.feed.chooseSourceLocked()
}

// Sender says how the process that sends is.
func (f *Feed) Sender(ctx context.Context) view.Sender {
	f.mu.Lock()
	own, sending := f.own, f.sending
	f.mu.Unlock()
	if sending {
		return own
	}
	other, _ := Ask(ctx, f.dir)
	return other
}

func (f *Feed) publishLocked(update Update) {
	f.latest, f.current = Update{Sender: update.Sender, Seq: f.latest.Seq + 1}, true
	for s := range f.subscribers {
		s.quit = s.quit || update.Quit
		s.changed.Notify()
	}
}

// chooseSourceLocked starts or stops the watching of another process.
func (f *Feed) chooseSourceLocked() {
	wanted := len(f.subscribers) > 0 && !f.sending
	switch {
	case wanted && f.stopWatching == nil:
		ctx, stop := context.WithCancel(context.Background())
		previous, ended := f.watchEnded, make(chan struct{})
		f.stopWatching, f.watchEnded = stop, ended
		go func() {
			defer close(ended)
			<-previous
			f.watchOther(ctx)
		}()
	case !wanted && f.stopWatching != nil:
		f.stopWatching()
		f.stopWatching, f.current = nil, f.sending
	}
}

func (f *Feed) watchOther(ctx context.Context) {
	watch(ctx, f.dir, func(update Update) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if ctx.Err() == nil {
			f.publishLocked(update)
		}
	})
}
