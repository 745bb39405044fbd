package window

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
)

// jobKind is a choice in the job form.
type jobKind struct {
	title, about string
	icon         fyne.Resource
	blank        func() task.Task
	keys         []string // its own fields, starting with the one that says what it works on
	loss         string   // what removing such a job means
}

func blankCommand() task.Task {
	return task.Task{Action: &task.Command{Command: queue.Command{Dir: queue.Bytes(fromHome(""))}}}
}
func blankExport() task.Task { return task.Task{Action: new(task.Export)} }
func blankFolder() task.Task { return task.Task{Action: new(task.Folder)} }

var (
	commandJob = &jobKind{
		"Command", "Runs a backup or a git push until it succeeds.", theme.ComputerIcon(),
		blankCommand, []string{"command", "dir", "env", "needs", "timeout", "ok-on", "fail-on"},
		"A run that is unfinished is cancelled.",
	}
	linesJob = &jobKind{
		"JSON Lines export", "Sends the lines that are new in a file.", theme.FileTextIcon(),
		blankExport, []string{"export", "to", "chunk"},
		"Outbox forgets how far it has come.",
	}
	sqliteJob = &jobKind{
		"SQLite export", "Sends the rows that are new in a database.", theme.StorageIcon(),
		blankExport, []string{"export", "query", "cursor", "to", "chunk"},
		"Outbox forgets how far it has come.",
	}
	folderJob = &jobKind{
		"Drop folder", "Uploads each file that is put in a folder.", theme.FolderIcon(),
		blankFolder, []string{"folder", "to", "ignore"},
		"Your files stay, and so do the uploads that it has queued.",
	}
	jobKinds = []*jobKind{commandJob, linesJob, sqliteJob, folderJob}
)

func kindOf(t task.Task) *jobKind {
	export, isExport := t.Action.(*task.Export)
	if isExport && export.Query != "" {
		return sqliteJob
	}
	return jobKinds[slices.IndexFunc(jobKinds, func(k *jobKind) bool { return k.blank().Kind() == t.Kind() })]
}

func (k *jobKind) has(key string) bool {
	return slices.Contains(k.keys, key) || slices.Contains([]string{"name", "schedule", "tz"}, key)
}

// jobField is a line of the job form. Its key is that of a setting in [jobSettings].
type jobField struct {
	key, title, example, hint string

	needed bool
	rows   int // if it has several
	pick   picker
}

// taskFacts names a task's facts as the form names its fields.
func taskFacts(t task.Task) []task.Fact {
	facts := t.Facts()
	for i, fact := range facts {
		if at := slices.IndexFunc(jobFields, func(f jobField) bool { return strings.EqualFold(f.key, fact.Name) }); at >= 0 {
			facts[i].Name = jobFields[at].title
		}
	}
	return facts
}

var jobFields = []jobField{
	{key: "name", title: "Name", needed: true, hint: "What lists and notices call it."},
	{
		key: "command", title: "Command", example: "restic backup ~/work", needed: true,
		hint: "Quote as in bash. For pipes or *, use sh -c '…'.",
	},
	{key: "dir", title: "Run in", needed: true, pick: pickFolder, hint: "The folder in which it runs."},
	{key: "export", title: "File", needed: true, pick: pickFile, hint: "It is only read."},
	{key: "folder", title: "Folder", needed: true, pick: pickFolder, hint: "It is watched, so it needs no schedule."},
	{
		key: "query", title: "Query", example: "SELECT * FROM notes WHERE id > :cursor", needed: true, rows: 3,
		hint: ":cursor is the last value that was sent, and 0 at first.",
	},
	{key: "cursor", title: "Cursor", example: "id", needed: true, hint: "The column that grows with each new row."},
	{key: "to", title: "Send to", example: "https://example.com/inbox", needed: true, hint: "To sign in there, see the Backends page."},
	{key: "schedule", title: "Schedule", example: "15m   or   30 2 * * mon-fri", hint: "Optional: an interval, or a cron expression."},
	{key: "tz", title: "Time zone", example: "Europe/Berlin", hint: "Optional: for cron. This computer's by default."},
	{key: "chunk", title: "Chunk", hint: "How many records go in one request."},
	{key: "ignore", title: "Ignore", example: "*.bak", rows: 3, hint: "Optional: one pattern on each line."},
	{key: "needs", title: "Needs", example: "ssh://git.example.com", hint: "Optional: a server to wait for."},
	{key: "env", title: "Variables", example: "NAME=value", rows: 2, hint: "Optional: one on each line. A value shown as *** is kept."},
	{key: "timeout", title: "Timeout", hint: "A run that takes longer is ended."},
	{key: "ok-on", title: "OK on", hint: "Optional: more exit codes that count as success."},
	{key: "fail-on", title: "Fail on", hint: "Optional: exit codes that are not worth a retry."},
}
