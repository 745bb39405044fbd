package link

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/bell"
	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
)

// updateEvery is the least time between two updates to one watcher.
const updateEvery = 20 * time.Millisecond

// Engine is what clients reach through the server.
type Engine interface {
	Poke()
	AwaitIdle(context.Context) bool
}

// Server is the sender's end of the link.
type Server struct {
	quit func()
	stop func()

	mu       sync.Mutex
	state    queue.Sender
	watchers map[*watcher]struct{}
}

type watcher struct {
	changed bell.Bell
	quit    bool
}

// NewServer makes a server that is not listening yet. quit ends a resident, and is nil for any other sender.
func NewServer(quit func()) *Server {
	return &Server{
		quit: quit, stop: func() {}, watchers: map[*watcher]struct{}{},
		state: queue.Sender{Resident: quit != nil, Uploads: map[queue.ID]queue.Progress{}},
	}
}

// Listen serves clients until Close.
func (s *Server) Listen(dir home.Dir, engine Engine) error {
	ctx, cancel := context.WithCancel(context.Background())
	listener, cleanUp, err := listen(ctx, dir)
	if err != nil {
		cancel()
		return fmt.Errorf("open the socket for other commands: %w", err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				serving.Go(func() { s.serve(ctx, conn, engine) })
			} else if ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond) // out of file descriptors
			}
		}
	})
	s.stop = func() {
		cancel()
		_ = listener.Close()
		serving.Wait()
		cleanUp()
	}
	touch(dir)
	return nil
}

// Close gives each watcher the last state, and hangs up.
func (s *Server) Close() { s.stop() }

// Passed tells the watchers that the records may have changed.
func (s *Server) Passed(fault error) {
	s.update(func() {
		if s.state.Fault = ""; fault != nil {
			s.state.Fault = fault.Error()
		}
	})
}

// Warn tells the watchers of trouble that stops no delivery, or with no text that it is over.
func (s *Server) Warn(warning string) { s.update(func() { s.state.Warning = warning }) }

// Progress tells the watchers how far an upload has come.
func (s *Server) Progress(p queue.Progress) {
	s.update(func() {
		if s.state.Uploads[p.ID] = p; p.Total == 0 {
			delete(s.state.Uploads, p.ID)
		}
	})
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	for w := range s.watchers {
		w.changed.Ring()
	}
}

func (s *Server) serve(ctx context.Context, conn net.Conn, engine Engine) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer conn.Close()
	context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	})
	line, _ := bufio.NewReader(io.LimitReader(conn, 64)).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, conn); cancel() }()

	switch verb(strings.TrimSpace(line)) {
	case verbAsk:
		s.tell(conn, &watcher{})
	case verbWatch:
		s.watch(ctx, conn)
	case verbChange:
		<-ctx.Done()
		engine.Poke()
	case verbIdle:
		if engine.AwaitIdle(ctx) {
			s.tell(conn, &watcher{})
		}
	case verbQuit:
		s.update(func() {
			for w := range s.watchers {
				w.quit = true
			}
		})
		s.tell(conn, &watcher{})
		if s.quit != nil {
			s.quit()
		}
	}
}

func (s *Server) watch(ctx context.Context, conn net.Conn) {
	w := &watcher{changed: bell.New()}
	s.mu.Lock()
	s.watchers[w] = struct{}{}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, w)
	}()
	for ; ctx.Err() == nil; time.Sleep(updateEvery) {
		s.tell(conn, w)
		select {
		case <-w.changed:
		case <-ctx.Done():
		}
	}
	s.tell(conn, w)
}

func (s *Server) tell(conn net.Conn, w *watcher) {
	s.mu.Lock()
	state := s.state
	state.Uploads, state.Quit = maps.Clone(state.Uploads), w.quit
	s.mu.Unlock()
	_ = json.NewEncoder(conn).Encode(state) // a client that has gone ends its context
}
