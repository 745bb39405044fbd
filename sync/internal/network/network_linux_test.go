package network

import (
	"context"
	"testing"
	"time"

	"github.com/outbox/outbox/internal/testns"
)

// The test runs itself again in a network namespace of its own, and plugs a cable in there.
func TestALinkComesAndGoes(t *testing.T) {
	if !testns.Enter(t) {
		return
	}
	testns.IP(t, "link add near type veth peer name far", "address add 198.18.0.1/24 dev near", "link set near up")
	if (System{}).Up() {
		t.Error("loopback and a link with no carrier count as a network")
	}

	settling = nil // so that each report is of a change
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reports := make(chan bool, 100)
	go func() { _ = System{}.Watch(ctx, func() { reports <- System{}.Up() }) }()
	// The watcher may not be listening yet, so the cable goes in and out until both are heard.
	for heard := map[bool]bool{}; len(heard) < 2; {
		for _, command := range []string{"link set far up", "link set far down"} {
			testns.IP(t, command)
			select {
			case up := <-reports:
				heard[up] = true
			case <-time.After(2 * time.Second):
			}
		}
	}
}
