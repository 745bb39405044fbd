package queue

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/text"
)

// Fields lists what can be set from one line of text, bound to the task. They depend on its kind.
// An empty value puts back the default. Paths are made absolute.
func (t *Task) Fields() []Setting {
	switch {
	case t.Command != nil:
		c := t.Command
		return []Setting{
			bind("dir", &c.Dir, parsePath, formatText[Bytes]),
			bind("needs", &t.Needs, orDefault(ParseBackend), formatText[Origin]),
			bind("timeout", &c.Timeout, orDefault(text.ParseDuration), func(d time.Duration) string { return text.Duration(cmp.Or(d, DefaultCommandTimeout)) }),
			bind("ok-on", &c.OKOn, text.ParseCodes, formatCodes),
			bind("fail-on", &c.FailOn, text.ParseCodes, formatCodes),
		}
	case t.Export != nil:
		e := t.Export
		return []Setting{
			bind("export", &e.From, parsePath, formatText[Bytes]),
			bind("query", &e.Query, parseText, verbatim),
			bind("cursor", &e.Cursor, parseText, verbatim),
			bind("to", &e.To, parseDestination, verbatim),
			bind("chunk", &e.Chunk, orDefault(countUpTo(maxChunk)), func(n int) string { return strconv.Itoa(cmp.Or(n, DefaultChunk)) }),
		}
	case t.Folder != nil:
		return []Setting{bind("folder", &t.Folder.Dir, parsePath, formatText[Bytes]), bind("to", &t.Folder.To, parseDestination, verbatim)}
	}
	return nil
}

// ScheduleFields is [Task.Fields] for the job's schedule.
func (j *Job) ScheduleFields() []Setting {
	s := &j.Schedule
	return []Setting{
		bind("every", &s.Every, orDefault(text.ParseDuration), func(d time.Duration) string {
			if d == 0 {
				return ""
			}
			return text.Duration(d)
		}),
		bind("cron", &s.Cron, func(s string) (string, error) { return text.Line(s), nil }, verbatim),
		bind("tz", &s.Zone, parseText, verbatim),
	}
}

func parseText(s string) (string, error) { return s, nil }

func formatText[T ~string](s T) string { return string(s) }

func parsePath(s string) (Bytes, error) {
	if s == "" {
		return "", errors.New("the path is empty")
	}
	abs, err := filepath.Abs(s)
	return Bytes(abs), err
}

func parseDestination(s string) (string, error) {
	_, err := ParseURL(s)
	return s, err
}

func formatCodes(codes []int) string {
	written := make([]string, len(codes))
	for i, code := range codes {
		written[i] = strconv.Itoa(code)
	}
	return strings.Join(written, ",")
}
