package window

import (
	"errors"
	"fmt"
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

// jobSettings binds the job form's fields to a job: those that the command line has as flags, and those that it has as lists.
func jobSettings(job *task.Job, now time.Time) []config.Setting {
	name := config.Setting{Key: "name", String: func() string { return job.Name }, Set: func(s string) error {
		job.Name = strings.TrimSpace(s)
		return nil
	}}
	settings := slices.Concat([]config.Setting{name}, scheduleSettings(job, now), job.Fields())
	if c, ok := job.Action.(*task.Command); ok {
		settings = append(settings, commandSetting(&c.Command), envSetting(&c.Command))
	}
	if f, ok := job.Action.(*task.Folder); ok {
		settings = append(settings, config.Setting{Key: "ignore", String: func() string { return strings.Join(f.Ignore, "\n") }, Set: func(s string) error {
			f.Ignore = filledLines(s)
			return nil
		}})
	}
	return settings
}

func filledLines(s string) []string {
	return slices.DeleteFunc(strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// scheduleSettings has one field for an interval and a cron expression, since no text could be both.
func scheduleSettings(job *task.Job, now time.Time) []config.Setting {
	own := map[string]config.Setting{}
	for _, setting := range job.ScheduleFields() {
		own[setting.Key] = setting
	}
	when := config.Setting{Key: "schedule", String: func() string { return own["every"].String() + own["cron"].String() }, Set: func(s string) error {
		if job.Schedule.Every, job.Schedule.Cron = 0, ""; !strings.ContainsAny(s, "*@") && len(strings.Fields(s)) < 5 {
			return own["every"].Set(strings.TrimPrefix(strings.ToLower(text.Line(s)), "every "))
		}
		return errors.Join(own["cron"].Set(s), schedule.Schedule{Cron: text.Line(s)}.Check(now))
	}}
	zone := config.Setting{Key: "tz", String: own["tz"].String, Set: func(s string) error {
		return errors.Join(own["tz"].Set(s), schedule.Schedule{Cron: "@daily", Zone: strings.TrimSpace(s)}.Check(now))
	}}
	return []config.Setting{when, zone}
}

func commandSetting(c *queue.Command) config.Setting {
	return config.Setting{Key: "command", String: func() string { return c.String() }, Set: func(line string) error {
		args, err := splitWords(line)
		if err != nil {
			return fmt.Errorf("%w. No shell runs this: for more than one plain command, use sh -c '…'", err)
		}
		c.SetArgs(args, os.LookupEnv)
		return nil
	}}
}

// splitWords does what a shell would have done before 'outbox job add', but runs nothing. A variable that is not set is an error.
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
	return expand.Fields(&expand.Config{Env: expand.ListEnviron(os.Environ()...), NoUnset: true, ProcSubst: noProcess}, words...)
}

// envSetting never shows a value, and keeps those that are left masked.
func envSetting(c *queue.Command) config.Setting {
	masked, kept := []string{}, map[string]string{}
	for _, entry := range queue.Convert[string](c.Env) {
		name, _, _ := strings.Cut(entry, "=")
		masked, kept[name+"="+secret.Mask] = append(masked, name+"="+secret.Mask), entry
	}
	return config.Setting{Key: "env", String: func() string { return strings.Join(masked, "\n") }, Set: func(s string) error {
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
