package task

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/text"
)

// Command runs a program.
type Command struct {
	queue.Command
	Needs queue.Origin `json:"-"` // a backend that it waits for

	// NeedsPath is a file or folder that must exist for it to start. The wait spends no attempt.
	NeedsPath queue.Bytes `json:"needs_path,omitempty"`
	// Once means that it is not safe to repeat: a run that fails or is cut short waits for the next slot, or a Retry.
	Once bool `json:"once,omitempty"`
	// Folder starts the job when files under it have changed and settled, but for those that Ignore matches.
	Folder queue.Bytes `json:"folder,omitempty"`
	Ignore []string    `json:"ignore,omitempty"`
}

// Kind implements [Action].
func (*Command) Kind() queue.Kind { return queue.KindCommand }

// Watches implements [Action].
func (c *Command) Watches() bool { return c.Folder != "" }

// Fields implements [Action].
func (c *Command) Fields() []config.Setting {
	return []config.Setting{
		config.Bind("dir", &c.Dir, parsePath, config.Verbatim),
		config.Bind("needs", &c.Needs, config.Optional(queue.ParseBackend), config.Verbatim),
		config.Bind("timeout", &c.Timeout, config.Optional(parseTimeout), FormatTimeout),
		config.Bind("ok-on", &c.OKOn, text.ParseCodes, FormatCodes),
		config.Bind("fail-on", &c.FailOn, text.ParseCodes, FormatCodes),
	}
}

// OptionFields are further fields, which few commands need. Each is empty unless it is set.
// The shell line is [queue.Command.SetLine], and Once and Ignore are set directly.
func (c *Command) OptionFields() []config.Setting {
	return []config.Setting{
		config.Bind("env-file", &c.EnvFile, config.Optional(parsePath), config.Verbatim),
		config.Bind("needs-path", &c.NeedsPath, config.Optional(parsePath), config.Verbatim),
		config.Bind("folder", &c.Folder, config.Optional(parsePath), config.Verbatim),
	}
}

// parseTimeout reads a command's timeout: a duration, or "none".
func parseTimeout(s string) (time.Duration, error) {
	if strings.EqualFold(s, "none") {
		return queue.NoTimeout, nil
	}
	return text.ParseDuration(s)
}

// FormatTimeout is the inverse of [parseTimeout].
func FormatTimeout(d time.Duration) string {
	if d == queue.NoTimeout {
		return "none"
	}
	return text.Duration(cmp.Or(d, queue.DefaultCommandTimeout))
}

// FormatCodes writes exit codes as their fields read them.
func FormatCodes(codes []int) string {
	written := make([]string, len(codes))
	for i, code := range codes {
		written[i] = strconv.Itoa(code)
	}
	return strings.Join(written, ",")
}

func (c *Command) check() error {
	const ignore, folder queue.Field = "ignore", "folder"
	if len(c.Ignore) > 0 && !c.Watches() {
		return queue.InField(ignore, queue.Invalidf("%s needs a %s", ignore, folder))
	}
	return c.Check()
}

func (c *Command) assign(it *queue.Item) {
	it.Origin, it.Subject, it.AtMostOnce = c.Needs, c.Subject(), c.Once
}

func (c *Command) facts() []Fact {
	facts := []Fact{{"Command", c.String()}, {"Env", strings.Join(queue.Convert[string](c.Env), " ")}}
	if c.Shell {
		facts[0] = Fact{"Shell", c.Line()}
	}
	facts = append(facts, factsOf(append(c.Fields(), c.OptionFields()...))...)
	facts = append(facts, Fact{"Ignore", strings.Join(c.Ignore, " ")}, Fact{"Input", string(c.Stdin)})
	if c.Once {
		facts = append(facts, Fact{"Retry", "no: once a slot"})
	}
	return facts
}

func (c *Command) clone() Action { return new(*c) }

func (c *Command) mask() {
	args, env := slices.Clone(c.Args), slices.Clone(c.Env)
	for i := 1; i < len(args); i++ {
		args[i] = queue.Bytes(c.Scrub(string(args[i])))
	}
	for i, entry := range env {
		name, _, _ := strings.Cut(string(entry), "=")
		env[i] = queue.Bytes(name + "=" + secret.Mask)
	}
	c.Args, c.Env, c.Stdin = args, env, queue.Bytes(c.Scrub(string(c.Stdin)))
}
