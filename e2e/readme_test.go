//go:build linux

package e2e

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/outbox/outbox/internal/testserver"
)

// readmeRecipes returns the shell blocks under the README's "Recipes", as one script.
func (o *outbox) readmeRecipes() (script string) {
	o.t.Helper()
	readme, err := os.ReadFile("../README.md")
	o.must(err)
	_, section, _ := strings.Cut(string(readme), "\n## Recipes\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	wantEqual(o.t, "the number of blocks, each of which this test must check", len(blocks), 4)
	for _, block := range blocks {
		script += block[1]
	}
	return script
}

func TestTheREADMEsRecipes(t *testing.T) {
	t.Parallel()
	o, api := newOutbox(t), testserver.New(t)
	gitAt, nasAt, davAt := testserver.FreeAddress(t), testserver.FreeAddress(t), testserver.FreeAddress(t)
	script := strings.NewReplacer(
		"https://api.example.com", api.URL, "git.example.com", gitAt,
		"nas.example.com:873", nasAt, "nas.example.com", nasAt, "https://dav.example.com", "http://"+davAt,
	).Replace(o.readmeRecipes())
	for _, url := range regexp.MustCompile(`://([^/\s]+)`).FindAllStringSubmatch(script, -1) {
		host, _ := netip.ParseAddrPort(url[1]) // a name gives no address
		if !host.Addr().IsLoopback() {
			t.Fatalf("%s has no stand-in", url[1])
		}
	}

	o.write(".api-token", "letmein\n")
	o.write("work/file", "content")
	o.tool("sh", "-ec", `git init -q --bare served.git; mkdir backup; cd work; git init -q -b main; git add .
		git -c user.name=t -c user.email=t@example.com commit -qm first
		git remote add origin "$0"; git config push.default current`,
		"git://"+gitAt+"/served.git")
	api.Down()
	o.env[0] = "PATH=" + filepath.Dir(o.path) + ":" + os.Getenv("PATH")
	t.Cleanup(func() { o.run("quit") })
	o.startProgram("", "bash", "-ec", "exec >log 2>&1\n"+script).wait().want(t, 0)
	wantText(t, o.read("log"), "1 change waiting to sync")
	wantEqual(t, "starting at login", o.run("autostart", "status"), "on")
	o.awaitEngine()
	o.upload("monday.txt")

	// All that was done with every server down.
	api.Up()
	o.gitDaemon(gitAt)
	o.rsyncDaemon(nasAt, "backup")
	o.webDAV(davAt)
	o.try("flush")
	o.run("wait")
	sent := api.Requests()
	if len(sent) != 1 {
		t.Fatalf("the API got %+v", sent)
	}
	wantEqual(t, "the note", sent[0].Target+" "+sent[0].Header.Get("Authorization")+" "+sent[0].Body,
		`/v1/notes Bearer letmein {"title":"Buy milk"}`)
	wantEqual(t, "the pushed file", o.tool("git", "-C", "served.git", "show", "main:file"), "content")
	wantEqual(t, "the backup", o.read("backup/work/file"), "content")
	wantEqual(t, "the upload", o.read("served/field/monday.txt"), "Two herons at the weir\n")
}

func TestTheManualNamesEveryCommand(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	manual, err := os.ReadFile("../docs/commands.md")
	o.must(err)
	commands := regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(o.run("__complete", ""), -1)
	wantEqual(t, "there being commands", len(commands) > 20, true)
	for _, command := range commands {
		wantEqual(t, command[1]+" being in docs/commands.md", strings.Contains(string(manual), "`"+command[1]), true)
	}
}
