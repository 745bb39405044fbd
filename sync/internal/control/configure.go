package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/credential"
)

// Settings reads the settings in force.
func (c *Control) Settings(ctx context.Context) (queue.Settings, error) {
	return read(ctx, c, func(r *reader) (queue.Settings, error) { return r.settings, nil })
}

// Configure sets settings from text, all or none. They apply at once, also to waits that are already set.
func (c *Control) Configure(ctx context.Context, values map[string]string) error {
	return c.changeSettings(ctx, func(tx *store.Tx, settings *queue.Settings) error {
		for key, value := range values {
			setting, err := settings.Find(key)
			if err != nil {
				return err
			}
			if err := setting.Set(value); err != nil {
				return queue.Invalidf("%s: %w", setting.Key, err)
			}
			if err := tx.PutSetting(setting); err != nil {
				return err
			}
		}
		return nil
	})
}

// ResetSettings puts settings back to their defaults.
func (c *Control) ResetSettings(ctx context.Context, keys ...string) error {
	return c.changeSettings(ctx, func(tx *store.Tx, settings *queue.Settings) error {
		for _, key := range keys {
			setting, err := settings.Find(key)
			if err != nil {
				return err
			}
			if err := tx.ResetSetting(setting.Key); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Control) changeSettings(ctx context.Context, fn func(*store.Tx, *queue.Settings) error) error {
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		if err := fn(tx, new(queue.DefaultSettings())); err != nil {
			return err
		}
		settings, err := tx.Settings()
		if err != nil {
			return err
		}
		return tx.CapWaits(settings, now)
	})
}

// FindBackend resolves a backend's name, or any URL of it. A host will do, if Outbox knows just one backend there.
func (c *Control) FindBackend(ctx context.Context, name string) (queue.Origin, error) {
	if strings.Contains(name, "://") {
		return queue.ParseBackend(name)
	}
	status, err := read(ctx, c, (*reader).status)
	if err != nil {
		return "", err
	}
	var atHost []queue.Origin
	for _, backend := range status.Backends {
		if backend.Name != "" && strings.EqualFold(backend.Name, strings.TrimSpace(name)) {
			return backend.Origin, nil
		}
		if strings.EqualFold(backend.Origin.Host(), strings.TrimSpace(name)) {
			atHost = append(atHost, backend.Origin)
		}
	}
	if len(atHost) != 1 {
		return "", queue.Invalidf("there is no backend named %q: give its URL, with https:// or http://", queue.MaskURL(name))
	}
	return atHost[0], nil
}

// SetBackend changes a backend's settings.
func (c *Control) SetBackend(ctx context.Context, origin queue.Origin, change func(*queue.BackendSettings) error) error {
	return c.change(ctx, func(tx *store.Tx, now time.Time) error {
		backend, err := tx.Backend(origin)
		if err != nil {
			return err
		}
		backend.RelayKey = cmp.Or(backend.RelayKey, rand.Text())
		if err := change(&backend.BackendSettings); err != nil {
			return err
		}
		others, err := tx.ConfiguredBackends()
		if err != nil {
			return err
		}
		for _, other := range others {
			if backend.Name != "" && strings.EqualFold(other.Name, backend.Name) && other.Origin != origin {
				return queue.Invalidf("the name %q belongs to %s", other.Name, other.Origin)
			}
		}
		if err := tx.PutBackend(backend); err != nil {
			return err
		}
		return tx.CheckOutage(origin, now, false) // its probe may have been mended
	})
}

// RemoveBackend forgets a backend's settings and token. Its items stay, and go on with the defaults.
func (c *Control) RemoveBackend(ctx context.Context, origin queue.Origin) error {
	var account string
	err := c.change(ctx, func(tx *store.Tx, _ time.Time) error {
		backend, err := tx.Backend(origin)
		if err != nil {
			return err
		}
		if backend.RelayKey == "" {
			return fmt.Errorf("%s has no settings to remove", origin)
		}
		account, backend.BackendSettings, backend.Credential = backend.Credential.Keyring, queue.BackendSettings{}, queue.Credential{}
		backend.SignedOut = 0
		return tx.PutBackend(backend)
	})
	if err == nil {
		credential.Forget(ctx, account)
	}
	return err
}
