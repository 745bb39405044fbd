package network

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// The test runs itself again in a network namespace of its own, and plugs a cable in there.
func TestALinkComesAndGoes(t *testing.T) {
	const inside = "OUTBOX_TEST_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		if err := exec.CommandContext(t.Context(), "unshare", "-rn", "true").Run(); err != nil && os.Getenv("CI") == "" {
			t.Skip("this user may not make network namespaces:", err)
		}
		again := exec.CommandContext(t.Context(), "unshare", "-rn", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
		again.Env = append(os.Environ(), inside+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}

	ip := func(commands string) {
		t.Helper()
		batch := exec.CommandContext(t.Context(), "ip", "-batch", "-")
		batch.Stdin = strings.NewReader(commands)
		if output, err := batch.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	ip("link set lo up\nlink add near type veth peer name far\naddress add 198.18.0.1/24 dev near\nlink set near up\n")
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
		for _, command := range []string{"link set far up\n", "link set far down\n"} {
			ip(command)
			select {
			case up := <-reports:
				heard[up] = true
			case <-time.After(2 * time.Second):
			}
		}
	}
}
