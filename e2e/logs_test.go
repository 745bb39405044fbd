package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// untilGo is a shell line that waits for the file "go".
const untilGo = "until [ -e go ]; do sleep 0.05; done"

func wantNoText(t *testing.T, in string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(in, text) {
			t.Errorf("%q is in:\n%s", text, in)
		}
	}
}

func TestOutputIsFollowedLive(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	o.hurry()
	o.write("env", "FROM_FILE=swordfish\n")
	o.run("job", "add", "talk", "--env", "KEY=hunter2", "--env-file", "env", "--shell",
		`[ -e tried ] || { touch tried; echo first try; exit 1; }; printf "$KEY $FROM_FILE so far"; `+
			untilGo+"; echo ' end' >&2")
	o.try("logs", "talk").want(t, 1, "no run")
	o.try("logs", "nothing").want(t, 1, "no such job")
	id := o.run("job", "run", "talk")
	follower := o.start("logs", "-f", "talk")
	eventually(t, "a word on the wait", func() bool { return strings.Contains(follower.stderr.String(), "not started") })
	o.serve()
	follower.awaitOutput("so far")
	wantEqual(t, "the output so far", o.run("logs", id), "*** *** so far")
	o.write("go", "")
	followed := follower.wait().want(t, 0).stdout
	wantEqual(t, "the last try, as it was followed", strings.TrimPrefix(followed, "first try\n"), "*** *** so far end\n")

	o.write("env", "FROM_FILE=another\n")
	wantEqual(t, "the output afterwards", o.run("logs", "talk"), "*** *** so far end")
	wantNoText(t, o.run("show", id, "--json"), "hunter2", "swordfish")
	eventually(t, "the output's files to go", func() bool {
		left, _ := os.ReadDir(filepath.Join(o.home, "output"))
		return len(left) == 0
	})
}

func TestOutputOutlivesAKillAndACancel(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	resident := o.serve()
	id := o.run("run", "--shell", "head -c 5000000 /dev/zero; echo; echo last words; "+untilGo)
	saidAll := func() bool { return strings.HasSuffix(o.run("logs", id), "last words") }
	eventually(t, "the output", saidAll)
	resident.kill()
	kept := o.run("logs", id)
	if !strings.HasSuffix(kept, "last words") || !strings.Contains(kept, "left out") || len(kept) > 2<<20 {
		t.Errorf("after the kill, logs gives %d bytes", len(kept))
	}

	o.serve()
	wantText(t, o.show(id).History[0].Output, "last words")
	eventually(t, "the second try's output", saidAll)
	o.run("cancel", id)
	eventually(t, "the cancelled try to be recorded", func() bool { return len(o.show(id).History) == 2 })
	wantEqual(t, "keeping the output", saidAll(), true)
}

func TestWaitShowsOutputOnATerminal(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	o.write("talk", `printf 'key %s \033]0;title\007\n' "$KEY"; `+untilGo)
	line := o.path + " run --wait --env KEY=hunter2 -- sh talk >stdout"
	terminal := o.startProgram("", "script", "--quiet", "--return", "--command", line, os.DevNull)
	terminal.awaitOutput("key ***")
	o.write("go", "")
	wantNoText(t, terminal.wait().want(t, 0).stdout, "hunter2", "\033]0")
	stdout, _ := os.ReadFile(filepath.Join(o.dir, "stdout"))
	wantEqual(t, "stdout", string(stdout), "key hunter2 \033]0;title\007\n")
}
