package control

import (
	"context"
	"crypto/subtle"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// API says where the local API listens. If it has no port yet, a free one is chosen and kept.
func (c *Control) API(ctx context.Context) (queue.API, error) {
	settings, err := c.Settings(ctx)
	if err != nil || !settings.API.Unchosen() {
		return settings.API, err
	}
	err = c.change(ctx, func(tx *store.Tx, _ time.Time) (err error) {
		if settings, err = tx.Settings(); err != nil || !settings.API.Unchosen() {
			return err
		}
		if settings.API.Address, err = freeAddress(ctx, settings.API.Address.Addr()); err != nil {
			return err
		}
		setting, err := settings.Find(queue.APIKey)
		if err != nil {
			return err
		}
		return tx.PutSetting(setting)
	})
	return settings.API, err
}

// freeAddress stays below the ports that systems lend to outgoing connections, one of which could be in the way at a later start.
func freeAddress(ctx context.Context, host netip.Addr) (address netip.AddrPort, err error) {
	const lowest, firstLent = 20000, 32768
	for range 20 {
		address = netip.AddrPortFrom(host, lowest+rand.N[uint16](firstLent-lowest))
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String()); err == nil {
			return address, listener.Close()
		}
	}
	return address, fmt.Errorf("find a free port: %w", err)
}

// RelayOrigin finds the backend that a relay key stands for. It is empty if there is none.
func (c *Control) RelayOrigin(ctx context.Context, key string) (origin queue.Origin, err error) {
	err = c.db.Read(ctx, func(s store.Snapshot) error {
		backends, err := s.ConfiguredBackends()
		for _, backend := range backends {
			if subtle.ConstantTimeCompare([]byte(key), []byte(backend.RelayKey)) == 1 {
				origin = backend.Origin
			}
		}
		return err
	})
	return origin, err
}
