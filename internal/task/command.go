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
}

// Kind implements [Action].
func (*Command) Kind() queue.Kind { return queue.KindCommand }

// Watches implements [Action].
func (*Command) Watches() bool { return false }

// Fields implements [Action].
func (c *Command) Fields() []config.Setting {
	timeout := func(d time.Duration) string { return text.Duration(cmp.Or(d, queue.DefaultCommandTimeout)) }
	return []config.Setting{
		config.Bind("dir", &c.Dir, parsePath, config.Verbatim),
		config.Bind("needs", &c.Needs, config.Optional(queue.ParseBackend), config.Verbatim),
		config.Bind("timeout", &c.Timeout, config.Optional(text.ParseDuration), timeout),
		config.Bind("ok-on", &c.OKOn, text.ParseCodes, formatCodes),
		config.Bind("fail-on", &c.FailOn, text.ParseCodes, formatCodes),
	}
}

func formatCodes(codes []int) string {
	written := make([]string, len(codes))
	for i, code := range codes {
		written[i] = strconv.Itoa(code)
	}
	return strings.Join(written, ",")
}

func (c *Command) check() error { return c.Check() }

func (c *Command) assign(it *queue.Item) { it.Origin, it.Subject = c.Needs, c.Subject() }

func (c *Command) facts() []Fact {
	env := strings.Join(queue.Convert[string](c.Env), " ")
	return append([]Fact{{"Command", c.String()}, {"Env", env}}, factsOf(c.Fields())...)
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
	c.Args, c.Env = args, env
}
