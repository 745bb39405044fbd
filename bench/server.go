package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

const (
	concurrency = 64
	patience    = 5 * time.Minute // for any one request to arrive
)

var body = bytes.Repeat([]byte("0123456789abcdef"), 64)

// server is the loopback backend that every queue sends to.
type server struct {
	*httptest.Server
	client   *http.Client
	arrivals chan arrival
}

type arrival struct {
	at   time.Time
	size int64
}

func newServer() *server {
	s := &server{
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}},
		arrivals: make(chan arrival, 1<<16),
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body) // await refuses one that is cut short
		s.arrivals <- arrival{time.Now(), size}
		w.WriteHeader(http.StatusNoContent)
	}))
	return s
}

// await waits for n whole bodies, and returns when the last came.
func (s *server) await(ctx context.Context, n int, size int64) (last time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i := range n {
		select {
		case got := <-s.arrivals:
			if last = got.at; got.size != size {
				return last, fmt.Errorf("a body of %d bytes arrived with %d", size, got.size)
			}
		case <-ctx.Done():
			return last, fmt.Errorf("%d of %d requests arrived: %w", i, n, ctx.Err())
		}
	}
	return last, nil
}

// settled is an error if more has arrived than was awaited, which would count for the next measure.
func (s *server) settled() error {
	if extra := len(s.arrivals); extra > 0 {
		return fmt.Errorf("%d requests arrived twice", extra)
	}
	return nil
}

func (s *server) request(ctx context.Context, content []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/notes", bytes.NewReader(content))
	if err == nil {
		req.Header.Set("Content-Type", "text/plain")
	}
	return req, err
}

// post is the whole job of a peer's worker.
func (s *server) post(ctx context.Context, content []byte) error {
	req, err := s.request(ctx, content)
	if err != nil {
		return err
	}
	response, err := s.client.Do(req)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
