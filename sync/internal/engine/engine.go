// Package engine gets the items in a store done.
//
// The records are the truth. One goroutine makes passes over them, each a single
// transaction that records what has ended and claims what may start. Timers,
// alarms and other processes only ask for another pass.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/outbox/outbox/internal/bell"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/alarm"
	"github.com/outbox/outbox/sync/internal/work"
)

// World is what the engine takes from outside, and tests replace.
type World struct {
	Now     func() time.Time // the wall clock
	Random  func() float64   // in [0, 1)
	Network Network
	Machine Machine
}

// Machine knows whether the network is metered and the battery in use.
type Machine interface {
	// Watch reports the conditions that do not hold, at once and after each change, until ctx ends.
	Watch(ctx context.Context, report func(unmet queue.Conditions))
}

// Network is the machine's network.
type Network interface {
	Up() bool
	Watch(ctx context.Context, changed func()) error
}

// Observer hears what the engine does. Its methods must not block.
type Observer interface {
	// Passed follows each pass, with the error that kept it from being recorded.
	Passed(fault error)
	Progress(queue.Progress)
}

// Config is what an engine works with.
type Config struct {
	World
	DB       *store.DB
	Handlers map[queue.Kind]work.Handler // work of any other kind waits
	Observer Observer
	Log      *slog.Logger
	Resident bool // it stays: its start gives each paused request one more try, and it runs the handlers' keepers
	// Spares picks the items to leave for a sender that will stay longer. It may be nil.
	Spares func(queue.Item) bool
}

// Engine runs once. The caller makes sure that a store has only one at a time.
type Engine struct {
	Config

	poked     bell.Bell
	rewired   bell.Bell
	riders    chan *rider
	landings  chan *flight
	reports   chan *probe
	readings  chan queue.Conditions
	idleAsks  chan chan struct{}
	pruned    chan error
	stopped   chan struct{}
	draining  atomic.Bool
	goroutine sync.WaitGroup

	// The rest belongs to the goroutine of Run.
	news      news
	rider     *rider
	flights   map[queue.ID]*flight
	probes    map[queue.Route]*probe
	limiters  map[queue.Origin]*rate.Limiter
	turn      queue.Origin // the backend that was served last
	keepers   []work.News
	sensing   bool              // the machine is being watched
	unmet     *queue.Conditions // nil until it has answered
	drift     alarm.Drift
	faults    int // failed passes in a row
	pruning   bool
	pruneFrom time.Time
}

// news is what has happened that no pass has recorded yet.
type news struct {
	started bool
	poked   bool          // someone else has changed the records
	rewired bool          // the network may be another one
	sensed  bool          // the unmet conditions have changed
	jump    time.Duration // how far the wall clock has jumped
}

// New makes an engine.
func New(config Config) *Engine {
	return &Engine{
		Config: config,
		poked:  bell.New(), rewired: bell.New(), riders: make(chan *rider),
		landings: make(chan *flight, maxFlights), reports: make(chan *probe), readings: make(chan queue.Conditions),
		idleAsks: make(chan chan struct{}), pruned: make(chan error, 1), stopped: make(chan struct{}),
		news:    news{started: true},
		flights: map[queue.ID]*flight{}, probes: map[queue.Route]*probe{}, limiters: map[queue.Origin]*rate.Limiter{},
	}
}

// Poke tells the engine that the records have changed.
func (e *Engine) Poke() { e.poked.Ring() }

// rider is a change that shares the commit of a pass.
type rider struct {
	change func(*store.Tx) error
	done   chan error
}

// Change commits a change to the records, and has the engine look at it. One that finds the
// engine asleep rides with the pass that it wakes, so that queueing and claiming cost one sync.
func (e *Engine) Change(ctx context.Context, change func(*store.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := &rider{change, make(chan error, 1)}
	select {
	case e.riders <- r:
		return <-r.done
	default:
		defer e.Poke()
		return e.DB.Write(ctx, change)
	}
}

// AwaitIdle waits until all that could be tried when it was called has been.
// It reports false if ctx or the engine ended first.
func (e *Engine) AwaitIdle(ctx context.Context) bool {
	idle := make(chan struct{})
	for asks := e.idleAsks; ; asks = nil {
		select {
		case asks <- idle:
		case <-idle:
			return true
		case <-ctx.Done():
			return false
		case <-e.stopped:
			return false
		}
	}
}

// Drain makes the engine start nothing more, and gives what is under way a while to end by itself.
func (e *Engine) Drain(ctx context.Context) {
	e.draining.Store(true)
	e.AwaitIdle(ctx)
}

func (e *Engine) dropConnections() {
	for _, handler := range e.Handlers {
		if pool, ok := handler.(work.Pool); ok {
			pool.DropConnections()
		}
	}
}
