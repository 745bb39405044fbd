//go:build unix

package window

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/testserver"
	"github.com/outbox/outbox/internal/view"
)

func (u *user) jobList() []view.Job { return must(u.outbox.Jobs.List(u.ctx)) }

// addJob starts from the empty page.
func (u *user) addJob(kind string, fields ...string) {
	u.t.Helper()
	u.open(desktop.Place{Page: desktop.Jobs})
	u.tap(kind)
	u.fillIn(fields...)
	u.tap("Add")
}

// runJob has the selected job run to its end.
func (u *user) runJob() {
	u.t.Helper()
	u.tap("Run now")
	u.flush(testserver.Status(200))
	u.open(desktop.Place{})
}

func TestACommandJobFromAddToRemove(t *testing.T) {
	u := newUser(t)
	u.addJob("Command", "Name", "backup", "Command", `sh -c 'echo "$KEY" >seen; echo copied; echo 3 files; exit 64'`,
		"Schedule", "every 15m", "Variables", "KEY=swordfish")
	u.sees("backup", "Not run yet", "KEY=***")
	wantEqual(t, "the interval", u.jobList()[0].Schedule.Every, 15*time.Minute)
	wantEqual(t, "the times to come", len(strings.Split(after[*widget.Label](u, "Next").Text, ", ")), 3)
	u.runJob()
	u.sees("Failed", "copied\n3 files")

	slot := u.jobList()[0].NextSlot
	u.tap("Edit")
	u.seesNo("swordfish")
	u.fillIn("OK on", "64")
	u.tap("Save")
	u.runJob()
	u.sees("Succeeded", "Last success")
	wantEqual(t, "the variable after an edit", string(must(os.ReadFile(fromHome("seen")))), "swordfish\n")
	wantEqual(t, "the next slot after an edit", u.jobList()[0].NextSlot, slot)

	u.toggle("Show secrets")
	u.sees("KEY=swordfish")
	u.tap("Disable")
	wantEqual(t, "being disabled", u.jobList()[0].Disabled, true)
	u.tap("Enable")
	u.tap("Remove…")
	u.tap("Keep it")
	wantEqual(t, "being disabled", u.jobList()[0].Disabled, false)
	u.tap("Remove…")
	u.tap("Remove job")
	u.sees("No jobs yet")
}

func TestABadJobIsExplainedBesideItsField(t *testing.T) {
	u := newUser(t)
	u.addJob("Command", "Name", "taken", "Command", "true")
	u.tap("Add a job")
	u.seesNo("This is needed")
	u.tap("Add")
	u.seesBeside("Name", "This is needed")

	good := map[string]string{"Name": "new", "Command": "true", "Run in": "~", "Timeout": "1h", "Schedule": "0 3 * * *", "OK on": "3"}
	for title, value := range good {
		u.fillIn(title, value)
	}
	u.seesBeside("Schedule", "Next: ")
	for _, bad := range [][3]string{
		{"Name", "taken", "already"},
		{"Command", "no-such-program-here", "no-such-program-here"},
		{"Command", "true | false", "No shell runs this"},
		{"Command", "echo $(touch ran)", "No shell runs this"},
		{"Command", "echo $NOT_SET_ANYWHERE", "NOT_SET_ANYWHERE"},
		{"Run in", "~/missing", "missing"},
		{"Schedule", "soon", "not a duration"},
		{"Schedule", "61 * * * *", "61"},
		{"Time zone", "Mars/Olympus", "Mars/Olympus"},
		{"Needs", "example.com", "ssh or tcp URL"},
		{"Variables", "NOT_SET_ANYWHERE", "is not set"},
		{"Fail on", "3", "in both OK on and Fail on"},
	} {
		u.fillIn(bad[0], bad[1])
		u.tap("Add")
		u.seesBeside(bad[0], bad[2])
		u.fillIn(bad[0], good[bad[0]])
	}
	wantEqual(t, "the number of jobs", len(u.jobList()), 1)
	u.tap("Add")
	wantEqual(t, "the job in view", u.jobs.pane.title.Text, "new")
	u.open(desktop.Place{Job: "taken"})
	wantEqual(t, "the job in view", u.jobs.pane.title.Text, "taken")
}

func TestAnExportKeepsItsMaskedDestination(t *testing.T) {
	u := newUser(t)
	u.addJob("JSON Lines export", "Name", "notes", "File", u.write("notes.jsonl", "{\"n\":1}\n"), "Send to", u.server.URL+"/in?token=hunter2")
	u.tap("Edit")
	u.seesNo("hunter2")
	u.fillIn("Send to", u.server.URL+"/other?token=***")
	u.tap("Save")
	u.seesBeside("Send to", "still holds ***")
	u.fillIn("Send to", u.server.URL+"/other")
	u.sees("starts again from its first record")
	u.fillIn("Send to", u.server.URL+"/in?token=***", "Chunk", "5")
	u.tap("Save")
	u.runJob()
	got := u.server.Requests()[0]
	wantEqual(t, "what arrived", got.Target+" "+got.Body, `/in?token=hunter2 {"items":[{"n":1}]}`)
	wantEqual(t, "the chunk", u.jobList()[0].Action.(*task.Export).Chunk, 5)
}

func TestChangingTheKindKeepsWhatIsTyped(t *testing.T) {
	u := newUser(t)
	file := u.write("a.db", "not a database, but long enough to be looked at")
	u.addJob("SQLite export", "Name", "rows", "File", file, "Query", "SELECT * FROM t", "Cursor", "id", "Send to", u.server.URL)
	u.seesBeside("Query", "must use :cursor")
	u.fillIn("Query", "SELECT * FROM t WHERE id > :cursor")
	u.tap("Add")
	u.sees("not a database")

	u.choose("Drop folder")
	u.fillIn("Folder", filepath.Dir(file), "Ignore", "*.bak\r\n\n*.db")
	u.toggle("plugged in")
	u.tap("Add")
	job := u.jobList()[0]
	wantEqual(t, "the job", job.Name+" "+job.Action.(*task.Folder).To+" "+strings.Join(job.Action.(*task.Folder).Ignore, ","), "rows "+u.server.URL+" *.bak,*.db")
	wantEqual(t, "its conditions", job.Conditions, queue.OnPower)
}

func TestBrowseFillsInTheFolder(t *testing.T) {
	u := newUser(t)
	u.open(desktop.Place{Page: desktop.Jobs})
	u.tap("Drop folder")
	u.fillIn("Folder", "~/not there")
	u.tap("Browse…")
	u.tap("Open")
	wantEqual(t, "the folder", after[*entry](u, "Folder").Text, os.Getenv("HOME"))
}

func TestDetailsShowATask(t *testing.T) {
	u := newUser(t)
	u.addJob("Command", "Name", "backup", "Command", "true --password=swordfish")
	u.open(desktop.Place{Item: must(u.outbox.Jobs.Run(u.ctx, "backup"))})
	u.seesBeside("Command", "--password=***")
	u.toggle("Show secrets")
	u.seesBeside("Command", "swordfish")
}
