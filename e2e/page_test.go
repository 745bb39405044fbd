//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// page follows a page of the manual as its reader does, from a folder that looks like a clone.
//
// A block of "sh" must succeed. In a block of "console", each command after a "$ " must also print what is shown.
type page struct {
	*outbox
	left   string            // the text that has not been followed yet
	ids    map[string]string // the real ids, by those that the page shows
	server *process          // the practice server, in the reader's second terminal
	steps  int
}

// openPage takes, in pairs, texts of the page and what to put in their place.
func (o *outbox) openPage(name string, standIns ...string) *page {
	o.t.Helper()
	text, err := os.ReadFile(filepath.Join("..", name))
	o.must(err, os.CopyFS(filepath.Join(o.dir, "examples"), os.DirFS("../examples")))
	p := &page{outbox: o, left: strings.NewReplacer(standIns...).Replace(string(text)), ids: map[string]string{}}
	o.env[0] = "PATH=" + filepath.Join(o.dir, "stand-ins") + ":" + filepath.Dir(o.path) + ":" + os.Getenv("PATH")
	o.write("exported", "")

	realMake, err := exec.LookPath("make")
	o.must(err)
	clone, err := filepath.Abs("..")
	o.must(err)
	p.standIn("make", fmt.Sprintf(`exec %q -C %q --dry-run "$@"`, realMake, clone))
	o.t.Cleanup(func() {
		o.try("quit")
		if !o.t.Failed() && codeBlock.MatchString(p.left) {
			o.t.Errorf("%s has commands that were not run:\n%s", name, p.left)
		}
	})
	return p
}

// standIn replaces a program that would change this computer.
func (p *page) standIn(program, script string) {
	p.t.Helper()
	p.must(os.Chmod(p.write("stand-ins/"+program, "#!/bin/sh -e\n"+script+"\n"), 0o700))
}

var (
	codeBlock = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")
	urlHost   = regexp.MustCompile(`://([^/\s']+)`)
)

// followTo runs the commands that come before a heading.
func (p *page) followTo(heading string) {
	p.t.Helper()
	before, after, found := strings.Cut(p.left, "\n## "+heading+"\n")
	if !found {
		p.t.Fatalf("the heading %q does not come next", heading)
	}
	p.left = before
	p.followToEnd()
	p.left = after
}

func (p *page) followToEnd() {
	p.t.Helper()
	for _, block := range codeBlock.FindAllStringSubmatch(p.left, -1) {
		kind, code := block[1], block[2]
		for _, url := range urlHost.FindAllStringSubmatch(code, -1) {
			host, _ := netip.ParseAddrPort(url[1]) // a name gives no address
			if !host.Addr().IsLoopback() {
				p.t.Fatalf("%s has no stand-in", url[1])
			}
		}
		switch {
		case kind == "console":
			for _, step := range strings.Split("\n"+code, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(step, "\n")
				p.wantOutput(command, shown)
			}
		case strings.HasPrefix(code, "python3 examples/server.py "):
			p.stopServer()
			p.server = p.startProgram("", "bash", "-c", "exec "+code)
			awaitListener(p.t, strings.Fields(code)[2])
		default:
			if output, ok := p.shell(code); !ok {
				p.t.Fatalf("this failed:\n%s\n%s", code, output)
			} else if strings.Contains(code, "outbox --background &") {
				p.awaitEngine()
			}
		}
	}
	p.left = ""
}

func (p *page) stopServer() {
	if p.server != nil {
		p.server.kill()
	}
}

func (p *page) awaitServerLine(line string) {
	p.t.Helper()
	eventually(p.t, "the server to print "+line, func() bool { return strings.Contains(p.server.stdout.String(), line) })
}

// shell runs some lines with the variables that earlier ones exported.
// The output goes to a file, since a pipe would close under what they leave running.
func (p *page) shell(code string) (output string, ok bool) {
	p.t.Helper()
	code = regexp.MustCompile(anyID).ReplaceAllStringFunc(code, func(id string) string { return cmp.Or(p.ids[id], id) })
	p.steps++
	log := fmt.Sprint("step-", p.steps)
	script := fmt.Sprintf("exec >%s 2>&1\n. ./exported\n%s\nexport -p >exported", log, code)
	ended := p.startProgram("", "bash", "-eo", "pipefail", "-c", script).wait()
	return p.read(log), ended.code == 0
}

// looking matches the commands that change nothing, which a reader repeats until Outbox has caught up.
var looking = regexp.MustCompile(`^outbox (status|list|response|job list)\b`)

func (p *page) wantOutput(command, shown string) {
	p.t.Helper()
	pattern, shownIDs := outputPattern(shown)
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		output, ok := p.shell(command)
		if match := pattern.FindStringSubmatch(oneLine(output)); ok && match != nil {
			for i, id := range shownIDs {
				p.ids[id] = match[i+1]
			}
			return
		}
		if !looking.MatchString(command) || time.Now().After(deadline) {
			p.t.Fatalf("%s (success: %t) printed:\n%s\nThe page shows:\n%s", command, ok, output, shown)
		}
	}
}

const (
	anyID   = `\b(a0\w\w|[0-9a-f]{8})\b`
	anyTime = `\b(?:(?:at )?(?:\d{4}-\d\d-\d\d )?\d\d:\d\d(?::\d\d)?|in \d+ \w+|now)\b`
)

// outputPattern matches what a page shows, with any ids, times and widths of columns.
func outputPattern(shown string) (pattern *regexp.Regexp, ids []string) {
	id := regexp.MustCompile(anyID)
	quoted := regexp.MustCompile(anyID+"|"+anyTime).ReplaceAllStringFunc(regexp.QuoteMeta(oneLine(shown)),
		func(varying string) string {
			if !id.MatchString(varying) {
				return "(?:" + anyTime + ")"
			}
			ids = append(ids, varying)
			return anyID
		})
	return regexp.MustCompile("^" + quoted + "$"), ids
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	var pages []string
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/guides/*.md"} {
		found, _ := filepath.Glob(pattern) // the patterns are valid
		if len(found) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		pages = append(pages, found...)
	}
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	for _, from := range pages {
		text, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			to := from
			if match[1] != "" {
				to = filepath.Join(filepath.Dir(from), match[1])
			}
			if _, err := os.Stat(to); err != nil || match[2] != "" && !slices.Contains(anchors(to), match[2]) {
				t.Errorf("%s has a broken link: %s", from, match[0])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(path string) (names []string) {
	text, _ := os.ReadFile(path) // what cannot be read has none
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return names
}
