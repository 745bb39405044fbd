// Package network tells whether this machine has a network, and when that changes.
package network

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/wake"
)

// settling lists the pauses after which a change is reported again: an address
// comes up a moment before its routes and name servers do.
var settling = []time.Duration{time.Second, 3 * time.Second}

// System is the machine's own network.
type System struct{}

// Up reports whether any interface but loopback has a usable address. If that cannot be told, it says yes.
func (System) Up() bool {
	found, err := addresses()
	return err != nil || len(found) > 0
}

// Watch calls changed whenever the usable addresses change, until ctx ends. It never polls.
func (System) Watch(ctx context.Context, changed func()) error {
	events := wake.New()
	stop, err := subscribe(events.Notify)
	if err != nil {
		return fmt.Errorf("watch the network: %w", err)
	}
	defer stop()

	known, _ := addresses()
	var again <-chan time.Time
	var pauses []time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-again:
		case <-events:
			// Most events are noise, such as a Wi-Fi scan or a renewed lease.
			found, _ := addresses()
			if slices.Equal(found, known) {
				continue
			}
			known, pauses = found, settling
		}
		changed()
		if again = nil; len(pauses) > 0 {
			again, pauses = time.After(pauses[0]), pauses[1:]
		}
	}
}

func addresses() ([]string, error) {
	interfaces, err := net.Interfaces()
	var usable []string
	for _, link := range interfaces {
		if link.Flags&(net.FlagUp|net.FlagRunning|net.FlagLoopback) != net.FlagUp|net.FlagRunning {
			continue
		}
		assigned, err := link.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range assigned {
			// Every interface gives itself an IPv6 link-local address, connected or not.
			if a, ok := address.(*net.IPNet); ok && (a.IP.IsGlobalUnicast() || a.IP.To4() != nil) {
				usable = append(usable, a.String())
			}
		}
	}
	slices.Sort(usable)
	return usable, err
}
