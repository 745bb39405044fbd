package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/outbox/outbox/internal/text"
)

// The kinds of job.
const (
	KindCommand Kind = "command"
	KindExport  Kind = "export"
	KindFolder  Kind = "folder" // a look through a folder, which queues a request for each file
)

// Sends reports whether work of this kind can reach beyond the machine, and so heeds a hold.
func (k Kind) Sends() bool { return k != KindFolder }

// Task is the work of a job, or of one queued command. Exactly one of its first three fields is set.
type Task struct {
	Command *Command `json:"command,omitempty"`
	Export  *Export  `json:"export,omitempty"`
	Folder  *Folder  `json:"folder,omitempty"`

	Needs      Origin     `json:"needs,omitempty"` // a backend that a command waits for
	Conditions Conditions `json:"conditions,omitempty"`
}

// Export sends the new records of a JSON Lines file, or of a query on a SQLite file.
type Export struct {
	From   Bytes  `json:"from"`
	Query  string `json:"query,omitempty"`
	Cursor string `json:"cursor,omitempty"` // the column by which the query's rows are ordered
	To     string `json:"to"`
	Chunk  int    `json:"chunk,omitempty"` // zero for the default
}

// Continues reports whether next can go on from e's cursor: it reads the same source and sends to the same place.
// New credentials, another chunk size or a mended query make no difference.
func (e Export) Continues(next Export) bool {
	place := func(to string) string {
		u, err := ParseURL(to)
		if err != nil {
			return to
		}
		return MaskURL(string(OriginOf(u)) + u.RequestURI())
	}
	return e.From == next.From && e.Cursor == next.Cursor && place(e.To) == place(next.To)
}

// Folder uploads the new and changed files under a folder.
type Folder struct {
	Dir    Bytes    `json:"dir"`
	To     string   `json:"to"`
	Ignore []string `json:"ignore,omitempty"`
}

// Bytes is a path or an argument. It need not be UTF-8, so JSON holds it as bytes.
type Bytes string

// MarshalJSON writes b in base64.
func (b Bytes) MarshalJSON() ([]byte, error) { return json.Marshal([]byte(b)) }

// UnmarshalJSON is the inverse of MarshalJSON.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	var raw []byte
	err := json.Unmarshal(data, &raw)
	*b = Bytes(raw)
	return err
}

// Chunks are counted in records.
const (
	DefaultChunk = 100
	maxChunk     = 100_000
)

// Kind names the handler that does the task.
func (t Task) Kind() Kind {
	switch {
	case t.Export != nil:
		return KindExport
	case t.Folder != nil:
		return KindFolder
	}
	return KindCommand
}

// Lane is where the task's items wait. A look through a folder waits for nothing: its uploads do.
func (t Task) Lane() Lane {
	lane := Lane{Kind: t.Kind(), Route: Route{Origin: t.Needs}, Conditions: t.Conditions}
	if t.Folder != nil {
		lane.Conditions = 0
	} else if t.Export != nil {
		if to, err := ParseURL(t.Export.To); err == nil {
			if lane.Origin = OriginOf(to); to.User != nil {
				lane.OwnAuth = "Authorization"
			}
		}
	}
	return lane
}

// Check refuses a task that could not work on any machine.
func (t Task) Check() error {
	kinds := 0
	for _, set := range []bool{t.Command != nil, t.Export != nil, t.Folder != nil} {
		if set {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return Invalidf("a job takes exactly one of: a command after --, --export and --folder")
	case t.Command != nil:
		return t.Command.check()
	case t.Needs != "":
		return Invalidf("--needs is for commands: an export or a folder waits for its --to")
	case t.Export != nil:
		return t.Export.check()
	}
	for _, glob := range t.Folder.Ignore {
		if _, err := path.Match(glob, ""); err != nil {
			return InField("ignore", Invalidf("--ignore: %q is not a pattern such as '*.bak'", glob))
		}
	}
	return InField("to", checkDestination(t.Folder.To))
}

func (e Export) check() error {
	switch {
	case (e.Query == "") != (e.Cursor == ""):
		return InField("cursor", Invalidf("--query and --cursor go together"))
	case e.Query != "" && !strings.Contains(e.Query, ":cursor"):
		return InField("query", Invalidf("--query must use :cursor, as in: SELECT * FROM notes WHERE id > :cursor"))
	}
	return InField("to", checkDestination(e.To))
}

func checkDestination(to string) error {
	if to == "" {
		return Invalidf("--to is missing: give the URL to send to")
	}
	if _, err := ParseURL(to); err != nil {
		return Invalidf("--to: %w", err)
	}
	return nil
}

// Spec is the task as a [Payload] stores it.
func (t Task) Spec() ([]byte, error) { return json.Marshal(t) }

// TaskOf reads a stored task back.
func TaskOf(spec []byte) (t Task, err error) {
	if err = json.Unmarshal(spec, &t); err == nil && t.Command == nil && t.Export == nil && t.Folder == nil {
		err = errors.New("it is empty")
	}
	if err != nil {
		return t, fmt.Errorf("the stored task is damaged: %w", err)
	}
	return t, nil
}

// Masked returns the task with its secrets hidden.
func (t Task) Masked() Task {
	switch {
	case t.Command != nil:
		t.Command = new(t.Command.masked())
	case t.Export != nil:
		t.Export = new(*t.Export)
		t.Export.To = MaskURL(t.Export.To)
	case t.Folder != nil:
		t.Folder = new(*t.Folder)
		t.Folder.To = MaskURL(t.Folder.To)
	}
	return t
}

// String says on one line what the task does.
func (t Task) String() string {
	switch {
	case t.Command != nil:
		return t.Command.String()
	case t.Export != nil:
		return text.Line(fmt.Sprintf("export %s to %s", t.Export.From, t.Export.To))
	case t.Folder != nil:
		return text.Line(fmt.Sprintf("upload %s to %s", t.Folder.Dir, t.Folder.To))
	}
	return ""
}
