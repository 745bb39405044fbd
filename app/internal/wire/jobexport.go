package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/view"
)

// ExportedJob is a job as 'job export' writes it and 'job import' reads it.
type ExportedJob struct {
	Definition
	BaseEnv []string `json:"base_env"` // the PATH and HOME that a command was given
	Source  *string  `json:"source"`
	Masked  bool     `json:"masked"` // it has secrets, which are hidden
}

// NewExportedJob converts a job.
func NewExportedJob(j view.Job) ExportedJob {
	e := ExportedJob{Definition: newDefinition(j.Job), Source: orNull(j.Source)}
	e.Masked = !reflect.DeepEqual(e.Definition, newDefinition(j.Revealed().Job))
	if command, isCommand := j.Action.(*task.Command); isCommand {
		e.BaseEnv = queue.Convert[string](command.Base)
	}
	return e
}

// ParseJobs reads at most limit exported jobs. Those whose secrets are still masked are disabled, and named in masked.
func ParseJobs(content []byte, limit int) (jobs []task.Job, masked []string, err error) {
	if content = bytes.TrimSpace(content); bytes.HasPrefix(content, []byte("{")) {
		content = slices.Concat([]byte("["), content, []byte("]"))
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(content, &entries); err != nil {
		return nil, nil, explainJSON(content, err)
	}
	if len(entries) > limit {
		return nil, nil, queue.Invalidf("it has more than the limit of %d jobs", limit)
	}
	for i, entry := range entries {
		place := queue.Place(fmt.Sprintf("job %d", i+1))
		e := ExportedJob{Definition: Definition{Enabled: true}}
		decoder := json.NewDecoder(bytes.NewReader(entry))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&e); err != nil {
			return nil, nil, place.Blame(explainJSON(entry, err))
		}
		job, err := e.job()
		if err != nil {
			return nil, nil, place.Blame(err)
		}
		if e.Masked && bytes.Contains(entry, []byte(secret.Mask)) {
			job.Disabled, masked = true, append(masked, job.Name)
		}
		jobs = append(jobs, job)
	}
	return jobs, masked, nil
}

func explainJSON(content []byte, err error) error {
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return queue.Invalidf("it is not valid JSON, at line %d", 1+bytes.Count(content[:bad.Offset], []byte("\n")))
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := bad.Field[strings.LastIndexByte(bad.Field, '.')+1:]
		return queue.Invalidf("%s cannot be a JSON %s", cmp.Or(field, "it"), bad.Value)
	}
	return queue.Invalidf("%s", strings.TrimPrefix(err.Error(), "json: ")) // an unknown field
}

func (e ExportedJob) job() (task.Job, error) {
	job := task.Job{Name: e.Name, Disabled: !e.Enabled, Source: orZero(e.Source)}
	job.Conditions.Set(queue.Unmetered, e.Unmetered)
	job.Conditions.Set(queue.OnPower, e.OnPower)
	var more []config.Setting
	switch e.Kind {
	case queue.KindCommand:
		command, err := e.command()
		if err != nil {
			return job, err
		}
		job.Action, more = command, command.OptionFields()
	case queue.KindExport:
		export := &task.Export{Header: http.Header{}}
		for name, values := range e.Headers {
			export.Header[http.CanonicalHeaderKey(name)] = values
		}
		job.Action, more = export, export.RequestFields()
	case queue.KindFolder:
		job.Action = &task.Folder{Ignore: e.Ignore}
	default:
		return job, queue.Invalidf("its kind must be command, export or folder")
	}
	return job, e.setFields(slices.Concat(job.ScheduleFields(), job.OptionFields(), job.Fields(), more))
}

func (e ExportedJob) command() (*task.Command, error) {
	c := &task.Command{Once: e.Retry != nil && !*e.Retry, Ignore: e.Ignore}
	home, _ := os.UserHomeDir() // without one, the job needs a dir
	c.Dir, c.Stdin = queue.Bytes(home), queue.Bytes(orZero(e.Stdin))
	c.SetArgs(e.Command, os.LookupEnv)
	switch {
	case e.Shell == nil:
	case len(e.Command) == 0:
		c.SetLine(*e.Shell, os.LookupEnv)
	case c.Line() != *e.Shell:
		return nil, queue.Invalidf("shell is not the line that command ends with: change both, or take command out")
	default:
		c.Shell = true
	}
	if e.BaseEnv != nil {
		c.Base = queue.Convert[queue.Bytes](e.BaseEnv)
	}
	for _, entry := range e.Env {
		if !strings.Contains(entry, "=") {
			return nil, queue.Invalidf("each entry of env must be NAME=VALUE")
		}
		c.Env = append(c.Env, queue.Bytes(entry))
	}
	return c, nil
}

// setFields sets the fields that are one line of text, and refuses those that belong to another kind of job.
func (e ExportedJob) setFields(fields []config.Setting) error {
	values := map[string]*string{
		"every": e.Every, "cron": e.Cron, "tz": e.TZ, "after": e.After, "ping": e.Ping,
		"dir": e.Dir, "needs": (*string)(e.Needs), "timeout": e.Timeout, "env-file": e.EnvFile, "needs-path": e.NeedsPath,
		"ok-on": orNull(task.FormatCodes(e.OKOn)), "fail-on": orNull(task.FormatCodes(e.FailOn)),
		"export": e.Export, "query": e.Query, "cursor": e.Cursor, "method": e.Method,
		"format": (*string)(e.Format), "wrap": e.Wrap, "folder": e.Folder, "to": e.To,
	}
	if e.Chunk != nil {
		values["chunk"] = new(strconv.Itoa(*e.Chunk))
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := slices.IndexFunc(fields, func(field config.Setting) bool { return field.Key == key })
		switch {
		case values[key] == nil:
		case at < 0:
			return queue.Invalidf("%s does not go with a job of the kind %s", queue.Field(key), e.Kind)
		default:
			if err := fields[at].Set(*values[key]); err != nil {
				return queue.Invalidf("%s: %w", queue.Field(key), err)
			}
		}
	}
	return nil
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
