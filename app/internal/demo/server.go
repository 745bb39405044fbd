package demo

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// reply is how the server answers a note.
type reply struct {
	status           int
	retryAfter, body string
}

var accept = reply{status: http.StatusCreated}

// arrival is one try of a note, as the server saw it.
type arrival struct {
	note, key string
	status    int
	at        time.Time
}

// server takes notes on loopback, as unreliably as it is told to.
type server struct {
	address string
	serving *http.Server

	mu       sync.Mutex
	replies  map[string][]reply // by note; the last one repeats
	arrivals []arrival
}

// newServer returns a server that is down, with an address that was free.
func newServer(ctx context.Context) (*server, error) {
	s := &server{address: "127.0.0.1:0", replies: map[string][]reply{}}
	listener, err := s.listen(ctx)
	if err != nil {
		return nil, err
	}
	s.address, s.serving = listener.Addr().String(), &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	return s, listener.Close()
}

func (s *server) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.address)
	if err != nil {
		return nil, fmt.Errorf("start the demo's server: %w", err)
	}
	return listener, nil
}

func (s *server) start(ctx context.Context) error {
	listener, err := s.listen(ctx)
	if err == nil {
		go func() { _ = s.serving.Serve(listener) }() // it ends with stop
	}
	return err
}

func (s *server) stop() { _ = s.serving.Close() }

func (s *server) url() string { return "http://" + s.address + "/notes" }

// answer sets the replies to a note's next tries.
func (s *server) answer(note string, replies ...reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies[note] = replies
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<10))
	if err != nil || r.Method != http.MethodPost { // a probe
		return
	}
	answer := s.receive(string(body), r.Header.Get(queue.DefaultKeyHeader))
	if answer.retryAfter != "" {
		w.Header().Set("Retry-After", answer.retryAfter)
	}
	w.WriteHeader(answer.status)
	_, _ = io.WriteString(w, answer.body)
}

func (s *server) receive(note, key string) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer, planned := accept, s.replies[note]
	if len(planned) > 0 {
		answer = planned[0]
	}
	if len(planned) > 1 {
		s.replies[note] = planned[1:]
	}
	s.arrivals = append(s.arrivals, arrival{note, key, answer.status, time.Now()})
	return answer
}

// tries lists a note's arrivals.
func (s *server) tries(note string) []arrival {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.arrivals), func(a arrival) bool { return a.note != note })
}

// accepted lists the notes that the server has taken, in order.
func (s *server) accepted() (notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.arrivals {
		if a.status == accept.status {
			notes = append(notes, a.note)
		}
	}
	return notes
}
