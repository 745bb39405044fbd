// Package credential fetches backends' tokens, and keeps them in memory only.
package credential

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/command"
)

// refetchAfter is how long a fetch that gave no good token is not repeated,
// so that many items cause one run of a command.
const refetchAfter = time.Minute

// Tokens holds the token of each backend.
type Tokens struct {
	Dir home.Dir

	mu    sync.Mutex
	slots map[queue.Origin]*slot
}

type slot struct {
	lock  chan struct{} // unlike a mutex, the wait for it can be cancelled
	token *Token
}

// Token is the result of one fetch.
type Token struct {
	Value string
	Err   error

	revision  int64
	fetched   time.Time
	renewal   bool // it was fetched because another was refused
	discarded atomic.Bool
	accepted  atomic.Bool
}

// MarkAccepted notes that the backend has taken the token.
func (t *Token) MarkAccepted() { t.accepted.Store(true) }

// Discard makes the next caller fetch afresh.
func (t *Token) Discard() { t.discarded.Store(true) }

// serves reports whether a kept token will do, or a new one must be fetched.
func (t *Token) serves(c queue.Credential, refused *Token) bool {
	recent := time.Since(t.fetched) < refetchAfter
	switch {
	case t.revision < c.Revision || t.discarded.Load():
		return false
	case t.Err != nil:
		return recent
	case t == refused: // if it was just renewed and has never worked, one more run would give no better
		return recent && t.renewal && !t.accepted.Load()
	}
	return true
}

// Get returns the backend's token. Given one that the backend has refused, it
// fetches again, once for all who were refused; it returns the same one if that has just been done.
func (t *Tokens) Get(ctx context.Context, backend queue.Backend, refused *Token) *Token {
	s := t.slot(backend.Origin)
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return &Token{Err: ctx.Err()}
	}
	if s.token != nil && s.token.serves(backend.Credential, refused) {
		return s.token
	}
	fresh := &Token{revision: backend.Credential.Revision, renewal: refused != nil}
	fresh.Value, fresh.Err = t.fetch(ctx, backend.Credential)
	fresh.fetched = time.Now()
	if ctx.Err() == nil {
		s.token = fresh
	}
	return fresh
}

func (t *Tokens) slot(origin queue.Origin) *slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slots == nil {
		t.slots = map[queue.Origin]*slot{}
	}
	if t.slots[origin] == nil {
		t.slots[origin] = &slot{lock: make(chan struct{}, 1)}
	}
	return t.slots[origin]
}

func (t *Tokens) fetch(ctx context.Context, c queue.Credential) (string, error) {
	if c.Command == nil {
		return fromKeyring(ctx, c.Keyring)
	}
	token, err := command.Output(ctx, *c.Command, t.Dir)
	if err == nil {
		token, err = queue.ParseToken(token)
	}
	if err != nil {
		return "", fmt.Errorf("its token command failed (%w)", err)
	}
	return token, nil
}
