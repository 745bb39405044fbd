package request

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

const connectTimeout = 10 * time.Second

type transportKey struct {
	tls string
	// fresh asks for a new connection. A kept one may turn out to be dead, and
	// nobody can tell that from a server that took the request and fell over.
	fresh bool
}

type transports map[transportKey]*http.Transport

func (c *Client) transport(options queue.TLS, fresh bool) (*http.Transport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := transportKey{options.Fingerprint(), fresh}
	if kept := c.transports[key]; kept != nil {
		return kept, nil
	}
	config, err := options.Config()
	if err != nil {
		return nil, err
	}
	if c.transports == nil {
		c.transports = transports{}
	}
	c.transports[key] = &http.Transport{
		Proxy:                  proxyUnlessReplay,
		DialContext:            (&net.Dialer{Timeout: connectTimeout, Control: limitUnsent}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		DisableCompression:     true,
		DisableKeepAlives:      fresh,
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
	return c.transports[key], nil
}

// DropConnections makes later attempts connect afresh. Those under way go on.
func (c *Client) DropConnections() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
	clear(c.transports)
}

// connectedKey is the context key of a flag that is set once a request has had a connection.
type connectedKey struct{}

var errConnectionLost = errors.New("connection closed")

// proxyUnlessReplay stops net/http from resending by itself, which it does when
// a kept connection breaks under a GET or a request with an idempotency key.
// Clearing GetBody stops that only where there is a body, and the choice of a
// proxy is the one hook that runs before every send and can refuse it.
func proxyUnlessReplay(r *http.Request) (*url.URL, error) {
	if connected, ok := r.Context().Value(connectedKey{}).(*atomic.Bool); ok && connected.Load() {
		return nil, errConnectionLost
	}
	return http.ProxyFromEnvironment(r)
}
