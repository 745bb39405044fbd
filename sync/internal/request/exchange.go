package request

import (
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

const (
	defaultStall = 30 * time.Second
	maxSearched  = 8 << 20 // how much of an answer is searched for the expected text
	userAgent    = "Outbox"
)

// outgoing is a request ready for the wire.
type outgoing struct {
	Call
	signer   Signer
	fresh    bool
	progress func(sent, total int64)
}

// exchange is what happened to one request on the wire.
type exchange struct {
	url         *url.URL
	connected   bool
	interrupted bool  // by Outbox, before an answer was in
	err         error // why there is no answer, or why its body broke off

	status    int
	header    http.Header
	body      []byte
	location  *url.URL
	needsBody bool // the caller reads it, and must have all of it
}

// timeoutError is a wait that went on too long.
type timeoutError string

func (e timeoutError) Error() string { return string(e) }

// exchange sends out to target. An error means that it could not even be started.
func (c *Client) exchange(parent context.Context, out outgoing, target *url.URL) (exchange, error) {
	transport, err := c.transport(out.TLS, out.fresh)
	if err != nil {
		return exchange{}, err
	}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)

	// Timeouts measure stalls, so that a slow, large upload can finish.
	var connected atomic.Bool
	stall := cmp.Or(out.Timeout, defaultStall)
	watchdog := time.AfterFunc(connectTimeout, func() {
		if !connected.Load() {
			cancel(timeoutError("no connection within " + text.About(connectTimeout)))
			return
		}
		cancel(timeoutError("nothing for " + text.About(stall)))
		c.DropConnections() // an HTTP/2 connection that has gone silent would be used again
	})
	defer watchdog.Stop()
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, connectedKey{}, &connected), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true); watchdog.Reset(stall) },
	})

	req, err := out.build(ctx, target, func() { watchdog.Reset(stall) })
	if err != nil {
		return exchange{}, err
	}
	result := exchange{url: target}
	response, err := transport.RoundTrip(req)
	if err == nil {
		defer response.Body.Close()
		watchdog.Reset(stall)
		err = result.receive(response, out.Call, watchdog, stall)
	}
	if result.connected = connected.Load(); err != nil {
		result.err, result.interrupted = cmp.Or(context.Cause(ctx), err), parent.Err() != nil
	}
	return result, nil
}

func (out outgoing) build(ctx context.Context, target *url.URL, moved func()) (*http.Request, error) {
	req := (&http.Request{Method: out.Method, URL: target, Header: out.Header.Clone(), Host: out.Header.Get("Host")}).WithContext(ctx)
	if _, set := req.Header["User-Agent"]; !set {
		req.Header.Set("User-Agent", userAgent)
	}
	out.signer.Sign(req)
	if out.Body == nil || out.Body.Len() == 0 {
		return req, nil
	}
	body, err := out.Body.Open(0)
	if err != nil {
		return nil, err
	}
	req.ContentLength, req.Body = out.Body.Len(), body
	if req.ContentLength > 4<<10 { // net/http sends a smaller one in one write with the headers, unless it is wrapped
		req.Body = &meter{ReadCloser: body, moved: func(sent int64) {
			moved()
			out.progress(sent, req.ContentLength)
		}}
	}
	return req, nil
}

// receive reads as much of an answer as is needed. A body that is only kept for
// the history gets one stall's time in all; one that decides the outcome gets ten while it keeps coming.
func (e *exchange) receive(response *http.Response, call Call, watchdog *time.Timer, stall time.Duration) error {
	e.status, e.header = response.StatusCode, response.Header
	if location, err := response.Location(); err == nil && e.status/100 == 3 {
		location.User, location.Fragment = nil, ""
		e.location = location
	}

	body, limit := io.Reader(response.Body), int64(queue.MaxOutput+1)
	if e.needsBody = e.status/100 == 2 && call.Read != nil; e.needsBody {
		return call.Read(&meter{ReadCloser: response.Body, moved: func(int64) { watchdog.Reset(stall) }})
	}
	if call.Expect != "" {
		start := time.Now()
		limit, body = maxSearched, &meter{ReadCloser: response.Body, moved: func(int64) {
			if time.Since(start) < 9*stall {
				watchdog.Reset(stall)
			}
		}}
	}
	var err error
	if strings.EqualFold(e.header.Get("Content-Encoding"), "gzip") && response.Body != http.NoBody {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	e.body, err = io.ReadAll(io.LimitReader(body, limit))
	return err
}

// meter reports how far a body has been read.
type meter struct {
	io.ReadCloser
	read  int64
	moved func(read int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if n > 0 {
		m.read += int64(n)
		m.moved(m.read)
	}
	return n, err
}
