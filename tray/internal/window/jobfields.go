package window

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/outbox/outbox/internal/task"
)

// jobField is a line of the job form. Its key is that of a setting in [jobSettings].
type jobField struct {
	key, title, example, hint string

	rows        int // if it has several
	isPath      bool
	keepsMasked bool // its setting knows a masked value that was left alone from one that was typed
	buttons     func(*Window, *field) []fyne.CanvasObject
}

var jobFields = []jobField{
	{key: "name", title: "Name", hint: "What lists and notices call it."},
	{
		key: "command", title: "Command", example: "restic backup ~/work",
		hint: "Quote as in bash. A pipe needs the shell option.",
	},
	{key: "dir", title: "Run in", isPath: true, buttons: browseFolder, hint: "The folder in which it runs."},
	{key: "export", title: "File", isPath: true, buttons: browseFile, hint: "It is only read."},
	{key: "folder", title: "Folder", isPath: true, buttons: folderButtons, hint: "It is watched, and needs no schedule."},
	{
		key: "query", title: "Query", example: "SELECT * FROM notes WHERE id > :cursor", rows: 3,
		hint: ":cursor is the last value that was sent, and 0 at first.",
	},
	{key: "cursor", title: "Cursor", example: "id", hint: "The column that grows with each new row."},
	{key: "to", title: "Send to", example: "https://example.com/inbox", buttons: serverButtons},
	{key: "schedule", title: "Schedule"},
	{key: "tz", title: "Time zone", example: "Europe/Berlin", hint: "This computer's by default."},
	{key: "chunk", title: "Chunk", hint: "How many records go in one request."},
	{key: "method", title: "Method", hint: "PUT, POST or PATCH."},
	{
		key: "header", title: "Headers", example: "Name: value", rows: 2, keepsMasked: true,
		hint: "One on each line. A value shown as *** is kept.",
	},
	{key: "format", title: "Format", hint: "items, array, ndjson, csv, or each for one record a request."},
	{key: "wrap", title: "Wrap in", example: task.DefaultWrap, hint: "The key that holds the records."},
	{key: "ignore", title: "Ignore", example: "*.bak", rows: 3, hint: "One pattern on each line."},
	{key: "needs", title: "Needs", example: "ssh://git.example.com", hint: "A server to wait for."},
	{
		key: "env", title: "Variables", example: "NAME=value", rows: 2, keepsMasked: true,
		hint: "One on each line. A value shown as *** is kept.",
	},
	{key: "env-file", title: "Variables file", isPath: true, buttons: browseFile, hint: "It is read at each run."},
	{key: "needs-path", title: "Needs path", isPath: true, hint: "A drive or folder to wait for."},
	{key: "after", title: "After job", hint: "It runs each time that job succeeds."},
	{key: "ping", title: "Ping", example: "https://hc.example.com/uuid", hint: "A monitor to tell of each run."},
	{key: "timeout", title: "Timeout", hint: "A run that takes longer is ended."},
	{key: "ok-on", title: "OK on", hint: "More exit codes that count as success."},
	{key: "fail-on", title: "Fail on", hint: "Exit codes that are not worth a retry."},
}

// specOf returns the zero value for a key that has no field.
func specOf(key string) (spec jobField) {
	if at := slices.IndexFunc(jobFields, func(f jobField) bool { return strings.EqualFold(f.key, key) }); at >= 0 {
		spec = jobFields[at]
	}
	return spec
}

// taskFacts names a task's facts as the form names its fields.
func taskFacts(t task.Task) []task.Fact {
	facts := t.Facts()
	for i, fact := range facts {
		facts[i].Name = cmp.Or(specOf(fact.Name).title, fact.Name)
	}
	return facts
}
