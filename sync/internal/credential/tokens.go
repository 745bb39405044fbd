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

// doubt is how long a failure to get a good token is believed, so that many items cause one run of its command.
const doubt = time.Minute

// Tokens holds the token of each backend.
type Tokens struct {
	Dir home.Dir

	mu    sync.Mutex
	slots map[queue.Origin]*slot
}

type slot struct {
	turn  chan struct{} // a lock that a context can end the wait for
	token *Token
}

// Token is the result of one fetch.
type Token struct {
	Value string
	Err   error

	revision int64
	fetched  time.Time
	renewal  bool
	void     atomic.Bool
	worked   atomic.Bool
}

// Worked notes that the backend has taken the token.
func (t *Token) Worked() { t.worked.Store(true) }

// Void makes the next caller fetch afresh.
func (t *Token) Void() { t.void.Store(true) }

// Get returns the backend's token. Given one that the backend has refused, it
// fetches again, once for all who were refused; it returns the same one if that has just been done.
func (t *Tokens) Get(ctx context.Context, backend queue.Backend, refused *Token) *Token {
	s := t.slot(backend.Origin)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return &Token{Err: ctx.Err()}
	}
	if kept := s.token; kept != nil && kept.revision >= backend.Credential.Revision && !kept.void.Load() {
		recent := time.Since(kept.fetched) < doubt
		if kept.Err == nil && kept != refused || recent && (kept.Err != nil || kept.renewal && !kept.worked.Load()) {
			return kept
		}
	}
	fresh := &Token{revision: backend.Credential.Revision, renewal: refused != nil}
	fresh.Value, fresh.Err = t.fetch(ctx, backend.Credential)
	if fresh.fetched = time.Now(); ctx.Err() == nil {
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
		t.slots[origin] = &slot{turn: make(chan struct{}, 1)}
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
