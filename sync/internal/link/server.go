package link

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"
)

// Engine is what other processes reach through the socket.
type Engine interface {
	RecordsChanged()
	AwaitIdle(context.Context) bool
}

// server is the sender's end of the socket.
type server struct {
	feed   *Feed
	engine Engine
}

// Serve makes this process the feed's source until stop is called.
// It passes the feed on to other processes, and their requests to the engine.
func Serve(feed *Feed, engine Engine, resident bool) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	listener, cleanUp, err := listen(ctx, feed.dir)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("open the socket for other commands: %w", err)
	}
	s := server{feed, engine}
	stopSending := feed.startSending(resident)
	var serving sync.WaitGroup
	serving.Go(func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err == nil {
				serving.Go(func() { s.serve(ctx, conn) })
			} else if ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond) // out of file descriptors
			}
		}
	})
	touch(feed.dir)
	return func() {
		cancel()
		_ = listener.Close()
		serving.Wait()
		cleanUp()
		stopSending()
	}, nil
}

func (s server) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer conn.Close()
	context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	})
	line, _ := bufio.NewReader(io.LimitReader(conn, 64)).ReadString('\n')
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()

	// Errors in writing are ignored: a client that has gone ends ctx.
	out := json.NewEncoder(conn)
	switch verb(strings.TrimSpace(line)) {
	case verbAsk:
		_ = out.Encode(s.feed.Sender(ctx))
	case verbWatch:
		subscription := s.feed.Subscribe()
		defer subscription.Close()
		for subscription.Next(ctx) {
			_ = out.Encode(subscription.Update())
		}
		_ = out.Encode(subscription.Update()) // it may hold the quit that ended this sender
	case verbChange:
		<-ctx.Done()
		s.engine.RecordsChanged()
	case verbIdle:
		if s.engine.AwaitIdle(ctx) {
			_ = out.Encode(s.feed.Sender(ctx))
		}
	case verbQuit:
		_ = out.Encode(s.feed.Sender(ctx))
		s.feed.announceQuit()
	}
}
