package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/credential"
	"github.com/outbox/outbox/sync/internal/mutate"
)

// SignIn changes a backend's credential, and releases all the work that waited for one.
func (c Backends) SignIn(ctx context.Context, origin queue.Origin, change queue.SignIn) error {
	var account string
	if change.Token != "" {
		token, err := queue.ParseToken(change.Token)
		if err != nil {
			return err
		}
		// An account of its own leaves the old token whole if this fails, and keeps two outboxes apart.
		account = string(origin) + " " + rand.Text()
		if err := credential.Store(ctx, account, token); err != nil {
			return queue.Errorf("there is no keyring to keep the token in (%w): have a command print it instead, with %s",
				err, queue.Field("token-command"))
		}
	}
	err := c.changeCredential(ctx, origin, func(signIn *queue.Credential) {
		if change.Scheme != nil {
			signIn.Scheme = *change.Scheme
		}
		if account != "" || change.Command != nil || change.SignOut {
			signIn.Keyring, signIn.Command = account, change.Command
		}
	})
	if err != nil {
		credential.Forget(ctx, account)
	}
	return err
}

func (c Backends) changeCredential(ctx context.Context, origin queue.Origin, change func(*queue.Credential)) error {
	var before, after queue.Credential
	err := c.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		backend, err := tx.Backend(origin)
		if err != nil {
			return err
		}
		before = backend.Credential
		change(&backend.Credential)
		backend.Credential.Revise(now)
		backend.TokenFailure = queue.TokenFailure{}
		after, backend.RelayKey = backend.Credential, cmp.Or(backend.RelayKey, rand.Text())
		if err := tx.PutBackend(backend); err != nil {
			return err
		}
		paused := queue.Selection{Filter: queue.Filter{States: []queue.State{queue.Paused}, Origin: origin}}
		return mutate.Each(tx, paused, func(it queue.Item) error {
			if it.Reason != queue.Auth || !c.db.Kinds.Signs(after, it.Lane) && it.ID != backend.SignedOut {
				return nil
			}
			return mutate.Release(tx, it, now)
		})
	})
	if err == nil && before.Keyring != after.Keyring {
		credential.Forget(ctx, before.Keyring)
	}
	return err
}
