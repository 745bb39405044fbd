package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/credential"
)

// SignIn changes a backend's credential, and releases all the work that waited for one.
func (c *Control) SignIn(ctx context.Context, origin queue.Origin, change queue.SignIn) error {
	var account string
	if change.Token != "" {
		token, err := queue.ParseToken(change.Token)
		if err != nil {
			return err
		}
		// An account of its own leaves the old token whole if this fails, and keeps homes apart.
		account = string(origin) + " " + rand.Text()
		if err := credential.Keep(ctx, account, token); err != nil {
			return fmt.Errorf("there is no keyring to keep the token in (%w): have a command print it instead, with --token-command", err)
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

func (c *Control) changeCredential(ctx context.Context, origin queue.Origin, change func(*queue.Credential)) error {
	var before, after queue.Credential
	err := c.change(ctx, func(tx *store.Tx, now time.Time) error {
		backend, err := tx.Backend(origin)
		if err != nil {
			return err
		}
		before = backend.Credential
		change(&backend.Credential)
		backend.Credential.Revise(now)
		after, backend.RelayKey = backend.Credential, cmp.Or(backend.RelayKey, rand.Text())
		if err := tx.PutBackend(backend); err != nil {
			return err
		}
		return eachItem(tx, queue.Selection{Filter: queue.Filter{States: []queue.State{queue.Paused}, Origin: origin}}, func(it queue.Item) error {
			if it.Reason != queue.Auth || !after.Signs(it.Lane) && it.ID != backend.SignedOut {
				return nil
			}
			return release(tx, it, now)
		})
	})
	if err == nil && before.Keyring != after.Keyring {
		credential.Forget(ctx, before.Keyring)
	}
	return err
}
