//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// startDemo also makes sure, when the test ends, that the demo has left no trace.
func (o *outbox) startDemo(flags ...string) *process {
	o.t.Helper()
	scratch := filepath.Join(o.dir, "tmp")
	o.must(os.Mkdir(scratch, 0o700))
	o.env = append(o.env, "TMPDIR="+scratch)
	o.t.Cleanup(func() {
		left, _ := os.ReadDir(scratch)
		wantEqual(o.t, "the number of scratch files left", len(left), 0)
		_, err := os.Stat(o.home)
		wantEqual(o.t, "the real home being absent", os.IsNotExist(err), true)
	})
	return o.start(append([]string{"demo"}, flags...)...)
}

func (p *process) awaitOutput(text string) {
	p.t.Helper()
	eventually(p.t, "the output "+text, func() bool { return strings.Contains(p.stdout.String(), text) })
}

func TestDemoWithNoDesktop(t *testing.T) {
	t.Parallel()
	r := newOutbox(t).startDemo().wait().want(t, 0,
		"connection refused", "3 changes waiting to sync", "asked to wait", "422", "Try 8,", "paused after 8 failures",
		"The demo does the Retry", "All went as told")
	wantEqual(t, "stderr", r.stderr, "")
	wantEqual(t, "a click being asked for", strings.Contains(r.stdout, "click"), false)
}

func TestDemoThatIsCutShortFails(t *testing.T) {
	t.Parallel()
	demo := newOutbox(t).startDemo()
	demo.awaitOutput("2. ")
	demo.signal(os.Interrupt).want(t, 1, "stopped before its end")
}

func TestDemoFailsIfThingsGoOtherwise(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	demo := o.startDemo()
	demo.awaitOutput("2. ")
	_, rest, _ := strings.Cut(demo.stdout.String(), "server at ")
	address, _, _ := strings.Cut(rest, ".\n")
	o.tool("curl", "-sf", "-d", "Buy milk", "http://"+address+"/notes")
	demo.wait().want(t, 1, "should have taken")
}

func TestDemoTakesRetryFromTheNotice(t *testing.T) {
	d := newDesktop(t)
	demo := d.startDemo("--patience", patience.String())
	d.awaitIcon(demo)
	demo.awaitOutput("Your turn")
	d.awaitTooltip("1 change needs attention\n")
	d.awaitNoticeText("Send the invoice is paused")
	d.awaitNotices(1)
	d.retryNotice()
	demo.wait().want(t, 0, "That was you", "All went as told")
	d.awaitNotices(0)
}

func TestDemoEndsWithNoClick(t *testing.T) {
	newDesktop(t).startDemo("--patience", "1s").wait().
		want(t, 0, "Your turn", "The demo does the Retry", "All went as told")
}
