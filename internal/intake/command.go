package intake

import (
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/curl"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// command is one command of a shell, split into words.
type command struct {
	place queue.Place
	words []string
	stdin io.Reader // its here-document, if it has one
}

var (
	curlName    = regexp.MustCompile(`(?i)(^|[/\\])curl(\.exe)?$`)
	browserForm = regexp.MustCompile(`^-+(WebKitFormBoundary|geckoformboundary)`)
	prompt      = regexp.MustCompile(`^[$%❯]$`)
)

// give reads the command as curl would, and yields its request.
func (c command) give(yield found) error {
	if len(c.words) > 0 && prompt.MatchString(c.words[0]) {
		c.words = c.words[1:]
	}
	if len(c.words) == 0 {
		return nil
	}
	entry, err := c.entry()
	if err != nil {
		return c.place.Blame(err)
	}
	entry.Place = c.place
	return yield(entry)
}

func (c command) entry() (Entry, error) {
	switch name := c.words[0]; {
	case strings.HasPrefix(name, "-"):
		return Entry{}, queue.Invalidf(`it starts with a flag: the line before must end with \ (or ^ for cmd), with no space or blank line after that`)
	case !curlName.MatchString(name):
		name, _, _ = strings.Cut(name, "?")
		return Entry{}, queue.Invalidf("%q is not curl: give curl commands for bash or cmd, a HAR file or JSON Lines", queue.FirstWord(name))
	}
	for _, word := range c.words {
		if !browserForm.MatchString(word) {
			continue
		}
		if file := emptyFile.FindStringSubmatch(word); file != nil {
			return Entry{}, queue.Invalidf("the browser left out the content of %q: write the form with -F name=@file", text.Shorten(file[1], 80))
		}
	}
	set := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := curl.NewFlags(set)
	if err := set.Parse(c.words[1:]); err != nil {
		return Entry{}, curl.RefuseFlag(err)
	}
	parsed, err := flags.Command(set.Args(), c.stdin, "")
	if err != nil {
		return Entry{}, err
	}
	draft, err := parsed.Draft()
	return Entry{draft, parsed.Files()}, err
}

func neverRun(what string) error {
	return queue.Invalidf("%s needs a shell, and Outbox never runs what it imports: write the plain value, in quotes, or take it out", what)
}
