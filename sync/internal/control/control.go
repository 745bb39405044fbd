// Package control is everything that a user can do with an outbox. The command
// line, the tray and the library all go through it, from any process.
package control

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/command"
	"github.com/outbox/outbox/sync/internal/credential"
	"github.com/outbox/outbox/sync/internal/engine"
	"github.com/outbox/outbox/sync/internal/export"
	"github.com/outbox/outbox/sync/internal/folder"
	"github.com/outbox/outbox/sync/internal/link"
	"github.com/outbox/outbox/sync/internal/machine"
	"github.com/outbox/outbox/sync/internal/network"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// Control is an open outbox. It is safe for concurrent use.
type Control struct {
	dir   home.Dir
	db    *store.DB
	log   *slog.Logger
	world engine.World

	engine    atomic.Pointer[engine.Engine] // set while this process is the sender
	announcer link.Announcer                // tells the sender when it is another process

	warningMu sync.Mutex
	warning   string
	server    *link.Server // the latest, which repeats the warning

	functionsMu sync.Mutex
	functions   map[queue.Kind]work.Handler // the program's own
}

// Open opens the outbox in dir. log hears what the engine does, if this process comes to run it.
func Open(dir home.Dir, log *slog.Logger) (*Control, error) {
	db, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	world := engine.World{Now: time.Now, Random: rand.Float64, Network: network.System{}, Machine: machine.System{}}
	return &Control{dir: dir, db: db, log: log, world: world, announcer: link.Announcer{Dir: dir}, functions: map[queue.Kind]work.Handler{}}, nil
}

// Close closes the outbox. Call it after every other call has returned.
func (c *Control) Close() error {
	c.announcer.Flush()
	return c.db.Close()
}

// handlers is the registry: a new kind of work is one more line here.
func (c *Control) handlers() map[queue.Kind]work.Handler {
	requests, records := &request.Handler{Tokens: credential.Tokens{Dir: c.dir}}, folderRecords{c}
	handlers := map[queue.Kind]work.Handler{
		queue.KindRequest: &folder.Uploader{Handler: requests, Records: records},
		queue.KindCommand: command.New(c.dir, requests, c.world.Network.Up),
		queue.KindExport:  &export.Handler{Prober: requests, Requests: requests},
		queue.KindFolder:  &folder.Handler{Records: records, Dir: c.dir},
	}
	c.functionsMu.Lock()
	defer c.functionsMu.Unlock()
	maps.Copy(handlers, c.functions)
	return handlers
}

// change commits fn, and tells the sender and all who watch.
func (c *Control) change(ctx context.Context, fn func(tx *store.Tx, now time.Time) error) error {
	change := func(tx *store.Tx) error { return fn(tx, c.now()) }
	own := c.engine.Load()
	if own == nil {
		defer c.announcer.Announce(ctx)()
		return c.db.Write(ctx, change)
	}
	defer func() {
		if c.engine.Load() != own { // it has stopped meanwhile
			c.announcer.Announce(ctx)()
		}
	}()
	return own.Change(ctx, change)
}

// now is as exact as the records are.
func (c *Control) now() time.Time { return c.world.Now().Truncate(time.Millisecond) }
