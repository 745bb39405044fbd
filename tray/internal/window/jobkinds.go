package window

import (
	"slices"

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
	needed       []string // the keys of its main fields, starting with the one that says what it works on
	options      []string // and of its rare ones
	loss         string   // what removing such a job means
}

func blankCommand() task.Task {
	return task.Task{Action: &task.Command{Command: queue.Command{Dir: queue.Bytes(fromHome(""))}}}
}
func blankExport() task.Task { return task.Task{Action: new(task.Export)} }
func blankFolder() task.Task { return task.Task{Action: new(task.Folder)} }

var (
	exportOptions = []string{"chunk", "method", "header", "format", "wrap"}

	commandJob = &jobKind{
		"Command", "Runs a backup or a git push until it succeeds.", theme.ComputerIcon(),
		blankCommand, []string{"command", "dir"},
		[]string{howKey, "env", "env-file", "needs", "needs-path", "folder", "ignore", "timeout", "ok-on", "fail-on"},
		"A run that is unfinished is cancelled.",
	}
	linesJob = &jobKind{
		"File export", "Sends what is new in a JSON Lines or CSV file.", theme.FileTextIcon(),
		blankExport, []string{"export", "to"}, exportOptions,
		"Outbox forgets how far it has come.",
	}
	sqliteJob = &jobKind{
		"SQLite export", "Sends the rows that are new in a database.", theme.StorageIcon(),
		blankExport, []string{"export", "query", "cursor", "to"}, exportOptions,
		"Outbox forgets how far it has come.",
	}
	folderJob = &jobKind{
		"Drop folder", "Uploads each file that is put in a folder.", theme.FolderIcon(),
		blankFolder, []string{"folder", "to"}, []string{"ignore", "schedule"},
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

// common lists the keys of the form's lines that are always shown.
func (k *jobKind) common() []string {
	keys := append([]string{"name"}, k.needed...)
	if !slices.Contains(k.options, "schedule") {
		keys = append(keys, "schedule")
	}
	return keys
}

// rare lists those that are folded away.
func (k *jobKind) rare() []string {
	return slices.Concat(k.options, []string{"tz", "after", "ping", conditionsKey})
}

func (k *jobKind) keys() []string { return slices.Concat(k.common(), k.rare()) }

// has reports whether the kind has a text field with that key.
func (k *jobKind) has(key string) bool {
	return specOf(key).key != "" && slices.Contains(k.keys(), key)
}
