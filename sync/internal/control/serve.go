package control

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/engine"
	"github.com/outbox/outbox/sync/internal/link"
)

// Service is something that only the one resident may run. It is started before
// the engine, so it is there once the status says that a resident is sending.
type Service = func(context.Context) (stop func())

// Serve is the resident: it sends until ctx ends or the user quits it.
// If another resident is running, the error is [queue.ErrRunning].
func (c *Control) Serve(ctx context.Context, services ...Service) error {
	return c.reside(ctx, services, func(context.Context) (func(), error) {
		unlock, err := c.dir.TryLock(home.ResidentLock)
		if err == nil && unlock == nil {
			err = fmt.Errorf("%w in %s", queue.ErrRunning, c.dir)
		}
		return unlock, err
	})
}

// ServeInTurn is [Control.Serve], but stands by while another resident is running.
func (c *Control) ServeInTurn(ctx context.Context, services ...Service) error {
	return c.reside(ctx, services, func(ctx context.Context) (func(), error) { return c.dir.AwaitLock(ctx, home.ResidentLock) })
}

func (c *Control) reside(ctx context.Context, services []Service, lock func(context.Context) (func(), error)) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	// A resident that is waiting for its turn hears of a quit from whoever is sending.
	watching.Go(func() {
		link.Watch(ctx, c.dir, func(sender queue.Sender) {
			if sender.Quit {
				quit()
			}
		})
	})
	unlock, err := lock(ctx)
	if err != nil {
		return unlessCancelled(err)
	}
	defer unlock()
	for _, start := range services {
		defer start(ctx)()
	}
	return c.send(ctx, role{quit: quit})
}

// role is why a process sends.
type role struct {
	quit   func()                // ends a resident; nil for any other sender
	spares func(queue.Item) bool // picks the work that it leaves alone; may be nil
}

// send waits for the sender's lock, and runs the engine until ctx ends.
func (c *Control) send(ctx context.Context, as role) error {
	unlock, err := c.dir.AwaitLock(ctx, home.SenderLock)
	if err != nil {
		return unlessCancelled(err)
	}
	defer unlock()
	server := c.newServer(as)
	defer server.Close()
	own := c.newEngine(server, as)
	c.engine.Store(own)
	defer c.engine.Store(nil)
	return own.Run(ctx, func() error { return server.Listen(c.dir, own) })
}

func (c *Control) newServer(as role) *link.Server {
	c.warningMu.Lock()
	defer c.warningMu.Unlock()
	c.server = link.NewServer(as.quit)
	c.server.Warn(c.warning)
	return c.server
}

// Warn puts a service's trouble in every process's status while this one sends. An empty warning takes it back.
func (c *Control) Warn(warning string) {
	c.warningMu.Lock()
	defer c.warningMu.Unlock()
	if c.warning = warning; c.server != nil {
		c.server.Warn(warning)
	}
}

func (c *Control) newEngine(observer engine.Observer, as role) *engine.Engine {
	return engine.New(engine.Config{
		World: c.world, DB: c.db, Handlers: c.handlers(), Observer: observer, Log: c.log, Resident: as.quit != nil, Spares: as.spares,
	})
}

// standIn calls fn, and meanwhile sends whenever no other process does.
func (c *Control) standIn(ctx context.Context, as role, fn func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sent := make(chan error, 1)
	go func() {
		sent <- c.send(ctx, as)
		stop()
	}()
	err := fn(ctx)
	if own := c.engine.Load(); own != nil {
		own.Drain(ctx)
	}
	stop()
	if failure := <-sent; failure != nil {
		return failure
	}
	return err
}

// Quit ends every resident, and waits until they have ended. It reports whether there was one.
func (c *Control) Quit(ctx context.Context) (bool, error) {
	if unlock, err := c.dir.TryLock(home.ResidentLock); err != nil {
		return false, err
	} else if unlock != nil {
		unlock()
		return false, nil
	}
	// One that is still starting misses the first call.
	for range 30 {
		link.Quit(ctx, c.dir)
		second, cancel := context.WithTimeout(ctx, time.Second)
		unlock, err := c.dir.AwaitLock(second, home.ResidentLock)
		cancel()
		if err == nil {
			unlock()
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			return true, err
		}
	}
	return true, errors.New("the resident does not answer: end its process, which loses nothing")
}

func unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
