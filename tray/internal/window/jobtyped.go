package window

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/schedule"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

// jobSettings binds the job form's text fields to a job.
func jobSettings(job *task.Job, inShell bool, now time.Time) []config.Setting {
	asTyped := func(s string) (string, error) { return s, nil }
	parseZone := func(s string) (string, error) { return s, schedule.Schedule{Cron: "@daily", Zone: s}.Check(now) }
	settings := append(slices.Concat(job.Fields(), job.OptionFields()),
		config.Bind("name", &job.Name, asTyped, config.Verbatim),
		config.Bind("tz", &job.Schedule.Zone, parseZone, config.Verbatim))
	switch action := job.Action.(type) {
	case *task.Command:
		return append(append(settings, action.OptionFields()...),
			commandSetting(&action.Command, inShell), envSetting(&action.Command), ignoreSetting(&action.Ignore))
	case *task.Export:
		return append(append(settings, headerSetting(action)), action.RequestFields()...)
	case *task.Folder:
		return append(settings, ignoreSetting(&action.Ignore))
	}
	return settings
}

func ignoreSetting(patterns *[]string) config.Setting {
	parse := func(s string) ([]string, error) { return filledLines(s), nil }
	return config.Bind("ignore", patterns, parse, func(lines []string) string { return strings.Join(lines, "\n") })
}

// headerSetting keeps the values that are left masked.
func headerSetting(e *task.Export) config.Setting {
	stored, masked := e.Header, secret.MaskHeader(e.Header, "")
	parse := func(s string) (http.Header, error) {
		typed, err := typedRequest{headers: s}.draft()
		for name, values := range typed.Header {
			switch {
			case len(values) == 0:
				delete(typed.Header, name)
			case slices.Equal(values, masked[name]):
				typed.Header[name] = stored[name]
			case slices.Contains(values, secret.Mask):
				return nil, errMasked("the " + name + " header")
			}
		}
		return typed.Header, err
	}
	format := func(h http.Header) string { return strings.Join(headerLines(h), "\n") }
	return config.Bind("header", &e.Header, parse, format)
}

func filledLines(s string) []string {
	all := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	return slices.DeleteFunc(all, func(line string) bool { return strings.TrimSpace(line) == "" })
}

func commandSetting(c *queue.Command, inShell bool) config.Setting {
	written := func() string {
		if c.Shell {
			return c.Line()
		}
		return c.String()
	}
	return config.Setting{Key: "command", String: written, Set: func(line string) error {
		if inShell {
			c.SetLine(line, os.LookupEnv)
			return nil
		}
		args, err := splitWords(line)
		if err != nil {
			return fmt.Errorf("%w. No shell runs this, unless you tick “%s” under More options", err, shellOption)
		}
		c.SetArgs(args, os.LookupEnv)
		return nil
	}}
}

// splitWords does what a shell would have done before 'outbox job add', but runs nothing.
// A variable that is not set is an error.
func splitWords(line string) ([]string, error) {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if bad, ok := errors.AsType[syntax.ParseError](err); ok {
			return nil, errors.New(bad.Text)
		} else if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	noProcess := func(*syntax.ProcSubst) (string, error) { return "", errors.New("it has a process substitution") }
	rules := &expand.Config{Env: expand.ListEnviron(os.Environ()...), NoUnset: true, ProcSubst: noProcess}
	return expand.Fields(rules, words...)
}

// envSetting never shows a value, and keeps those that are left masked.
func envSetting(c *queue.Command) config.Setting {
	masked, kept := []string{}, map[string]string{}
	for _, entry := range queue.Convert[string](c.Env) {
		name, _, _ := strings.Cut(entry, "=")
		masked, kept[name+"="+secret.Mask] = append(masked, name+"="+secret.Mask), entry
	}
	shown := func() string { return strings.Join(masked, "\n") }
	return config.Setting{Key: "env", String: shown, Set: func(s string) error {
		c.Env = nil
		for _, entry := range filledLines(s) {
			if old, same := kept[strings.TrimSpace(entry)]; same {
				entry = old
			} else if isMasked(entry) && len(kept) > 0 {
				return errors.New("a changed line still holds ***: type its value")
			}
			if err := c.SetEnv(strings.TrimLeft(entry, " \t"), os.LookupEnv); err != nil {
				return err
			}
		}
		return nil
	}}
}

// nextSlots writes a job's next three slots, in this computer's time.
func nextSlots(job task.Job, now time.Time) string {
	slots := job.Schedule.Upcoming(now, 3)
	if job.NextSlot.After(now) { // an interval counts from when it was set
		slots = append([]time.Time{job.NextSlot}, job.Schedule.Upcoming(job.NextSlot, 2)...)
	}
	written := make([]string, len(slots))
	for i, slot := range slots {
		written[i] = text.Clock(slot, now)
		if job.Schedule.Every%time.Minute != 0 {
			written[i] += slot.Format(":05")
		}
	}
	return strings.Join(written, ", ")
}
