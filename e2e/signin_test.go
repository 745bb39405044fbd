package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outbox/outbox/internal/testserver"
)

// startKeyring gives the installation a session bus with a real, unlocked keyring on it.
func (o *outbox) startKeyring() {
	o.t.Helper()
	o.env = append(o.env, "DBUS_SESSION_BUS_ADDRESS="+o.startBus(), "XDG_RUNTIME_DIR="+o.dir)
	o.startProgram("password", "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	eventually(o.t, "the keyring", func() bool {
		return o.startProgram("x", "secret-tool", "store", "--label=ready", "ready", "yes").wait().code == 0
	})
}

// everything is all the bytes in the data folder.
func (o *outbox) everything() string {
	var all strings.Builder
	o.must(filepath.WalkDir(o.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			all.Write(content)
		}
		return nil
	}))
	return all.String()
}

func TestATokenLivesOnlyInTheKeyring(t *testing.T) {
	t.Parallel()
	o, server := newOutbox(t), testserver.New(t)
	o.startKeyring()
	server.Answer(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("X-Pass"); key != "SECRET-new" {
			w.WriteHeader(401)
		}
		_, _ = w.Write([]byte("you sent " + r.Header.Get("X-Pass")))
	})
	o.pipe("SECRET-old\n", "backend", "set", server.URL, "--name", "api", "--auth", "header:x-pass", "--token-stdin").
		want(t, 0)
	var ids []string
	for range 20 {
		ids = append(ids, o.send("-d", "x", server.URL))
	}
	resident := o.serve()
	o.await(ids[19], "pending/auth")
	eventually(t, "one item to pause, and the rest to wait", func() bool { return o.status().Counts["running"] == 0 })
	wantEqual(t, "the summary", o.status().Summary, "19 changes waiting to sync, 1 needs attention")
	o.try("wait").want(t, 1)
	o.try("wait", ids[19]).want(t, 1, "sign-in")
	shown := o.run("status") + o.run("show", ids[0], "--reveal")

	o.pipe("\ufeffSECRET-new\r\n", "backend", "set", "api", "--token-stdin").want(t, 0)
	o.run("wait")
	wantEqual(t, "done", o.status().Counts["done"], 20)
	shown += o.run("show", ids[0], "--reveal", "--json") + o.run("backend", "list", "--json", "--reveal") +
		o.everything() + resident.stderr.String()
	wantText(t, shown, "you sent ***", `"token_source": "keyring"`)
	wantEqual(t, "a token being anywhere", strings.Contains(shown, "SECRET"), false)

	kept := func() string { return o.tool("secret-tool", "search", "--all", "service", "Outbox") }
	wantEqual(t, "tokens in the keyring", strings.Count(kept(), "SECRET"), 1)
	o.run("backend", "remove", "api")
	wantEqual(t, "tokens left there", strings.Count(kept(), "SECRET"), 0)
}

func TestWithNoKeyringACommandServes(t *testing.T) {
	t.Parallel()
	o, address := newOutbox(t), testserver.FreeAddress(t)
	url := "http://" + address
	o.env = append(o.env, "DBUS_SESSION_BUS_ADDRESS="+o.startBus())
	o.pipe("SECRET", "backend", "set", url, "--token-stdin").want(t, 1, "no keyring", "--token-command")
	o.pipe("two\nlines", "backend", "set", url, "--token-stdin").want(t, 2, "more than one line")
	o.try("backend", "set", url, "--auth", "digest").want(t, 2, "--auth")

	o.webDAV(address, "--user", "me", "--pass", "SECRET")
	o.write("password", "SECRET\n")
	o.drop("inbox/deep/a", "content")
	o.run("backend", "set", url, "--auth", "basic:me", "--token-command", "cat password")
	o.run("job", "add", "inbox", "--folder", "inbox", "--to", url)
	o.run("flush")
	wantEqual(t, "the upload", o.read("served/deep/a"), "content")
	wantEqual(t, "the password being stored", strings.Contains(o.everything(), "SECRET"), false)
}
