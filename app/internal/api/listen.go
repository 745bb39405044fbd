package api

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
)

const (
	maxStall       = 30 * time.Second // of a client that neither sends nor reads
	maxConnections = 1024
	closingTime    = 5 * time.Second // for the calls under way
)

// listening is a server on one address.
type listening struct {
	api       config.API
	server    *http.Server
	ended     chan struct{}
	published bool
	backend   queue.Origin // whose relay port it is, if it is one
}

func listen(ctx context.Context, api config.API, h *handler, log *slog.Logger) (*listening, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", api.Address.String())
	if err != nil {
		return nil, err
	}
	l := &listening{api: api, backend: h.backend, ended: make(chan struct{}), server: &http.Server{
		Handler:                      h,
		ReadHeaderTimeout:            10 * time.Second,
		IdleTimeout:                  time.Minute,
		MaxHeaderBytes:               queue.MaxURL + queue.MaxHeaders,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	h.closing = closing
	l.server.RegisterOnShutdown(cancel)
	go func() {
		defer close(l.ended)
		_ = l.server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends only when closed
	}()
	return l, nil
}

func (l *listening) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close() // whoever is cut off has had no 202
	}
	<-l.ended
}
