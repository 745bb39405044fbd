package window

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

const (
	jobFieldWidth = 380

	// The keys of the lines that have check boxes, and no text field.
	conditionsKey, howKey = "only-when", "how"

	shellOption = "in a shell"
)

var errNeeded = errors.New("this is needed")

// jobForm is the dialog that adds or edits a job. It changes a copy of the stored job, and only where the user has
// typed, so masked secrets and all that it has no field for keep their values.
type jobForm struct {
	*modal
	kind       *jobKind
	base       task.Job // with its secrets
	conditions queue.Conditions
	insisting  bool // the user has tried to save, so what is missing is an error now
	unfolded   bool

	fields      map[string]*field
	lines       map[string]fyne.CanvasObject
	schedule    *schedulePicker
	shell, once *checkBox
	more        *button
	caveats     *widget.Label
	sheet       *fyne.Container
}

func newJobForm(w *Window, kind *jobKind, base task.Job) *jobForm {
	f := &jobForm{
		modal: newModal(w), kind: kind, base: base, conditions: base.Conditions, sheet: container.NewVBox(),
		fields: map[string]*field{}, lines: map[string]fyne.CanvasObject{}, caveats: label("", small, wrapped),
	}
	f.refused = f.blame
	for _, spec := range jobFields {
		e := newEntry()
		if spec.rows > 0 {
			e = newTextArea(spec.rows)
		}
		e.PlaceHolder, e.OnChanged = spec.example, func(string) { f.review() }
		added := newField(e, spec.hint)
		var buttons []fyne.CanvasObject
		if spec.buttons != nil {
			buttons = spec.buttons(w, added)
		}
		f.fields[spec.key], f.lines[spec.key] = added, added.line(spec.title, jobFieldWidth, buttons...)
	}
	f.schedule = newSchedulePicker(f.fields["schedule"], base.Schedule, func() { f.review() })
	f.lines["schedule"] = f.schedule.content
	checks := container.NewHBox(
		f.condition("the network is not metered", queue.Unmetered), f.condition("plugged in", queue.OnPower))
	f.lines[conditionsKey] = titled("Only when", between(wide(jobFieldWidth, checks), f.caveats, nil))
	review := func(bool) { f.review() }
	f.shell, f.once = newCheckBox(shellOption, review), newCheckBox("once a slot, with no retries", review)
	if command, ok := base.Action.(*task.Command); ok {
		f.shell.Checked, f.once.Checked = command.Shell, command.Once
	}
	f.lines[howKey] = titled("Run it", container.NewHBox(f.shell, f.once))
	f.more = newButton("More options", func() {
		f.unfolded = !f.unfolded
		f.review()
	})
	f.more.Importance = widget.LowImportance
	return f
}

func (f *jobForm) condition(title string, condition queue.Conditions) *checkBox {
	check := newCheckBox(title, func(on bool) {
		f.conditions.Set(condition, on)
		asked, caveats := f.conditions, []string(nil)
		f.w.act(func(ctx context.Context) error {
			caveats = f.w.outbox.Jobs.Caveats(ctx, asked)
			return nil
		}, func(error) {
			if asked == f.conditions {
				say(f.caveats, sentences(caveats), widget.WarningImportance)
			}
		})
	})
	check.Checked = f.conditions&condition != 0
	return check
}

func addJob(w *Window, kind *jobKind) {
	f := newJobForm(w, kind, task.Job{Task: kind.blank()})
	var titles []string
	for _, k := range jobKinds {
		titles = append(titles, k.title)
		f.load(task.Job{Task: k.blank()})
	}
	var kinds *choice
	kinds = newChoice(func() {
		f.kind = jobKinds[kinds.chosen]
		f.base.Task, f.insisting = f.kind.blank(), false
		f.review()
	}, titles...)
	kinds.choose(slices.Index(jobKinds, kind))
	f.open("Add a job", "Add", "name", w.outbox.Jobs.Add, titled("Kind", kinds.content))
}

// editJob takes the job with its secrets, and the job as the user sees it.
func editJob(w *Window, job, shown task.Job) {
	f := newJobForm(w, kindOf(job.Task), job)
	f.load(shown)
	f.fields["name"].Disable()
	f.open("Edit "+text.Shorten(job.Name, 40), "Save", f.kind.needed[0], w.outbox.Jobs.Edit)
}

func (f *jobForm) load(job task.Job) {
	for _, setting := range jobSettings(&job, f.shell.Checked, time.Now()) {
		if field := f.fields[setting.Key]; field != nil {
			field.stored = text.Block(setting.String())
			field.Text = field.stored
		}
	}
}

type jobSaver func(context.Context, task.Job) error

func (f *jobForm) open(title, verb, focus string, store jobSaver, top ...fyne.CanvasObject) {
	f.onSubmit(verb, func() {
		f.insisting = true
		job, problems := f.review()
		for _, key := range f.kind.keys() {
			if problems[key] != nil {
				f.goTo(key)
				return
			}
		}
		to := f.fields["to"].Text
		f.store(func(ctx context.Context) error {
			if _, err := f.w.outbox.Backends.ExpandS3(ctx, to); err != nil { // its backend is not set up
				return queue.InField("to", err)
			}
			return store(ctx, job)
		}, func() {
			f.w.Go(desktop.Place{Job: job.Name})
		})
	})
	f.review()
	f.show(title, fyne.NewSize(880, 580), container.NewVBox(append(top, f.sheet)...), f.fields[focus].entry)
}

// arrange lays out the lines of the job's kind, with the rare ones only if they are unfolded.
func (f *jobForm) arrange() {
	f.sheet.Objects = nil
	for _, key := range f.kind.common() {
		f.sheet.Objects = append(f.sheet.Objects, f.lines[key])
	}
	f.sheet.Objects = append(f.sheet.Objects, container.NewHBox(f.more))
	f.more.Icon = theme.NavigateNextIcon()
	if f.unfolded {
		f.more.Icon = theme.MenuDropDownIcon()
		for _, key := range f.kind.rare() {
			f.sheet.Objects = append(f.sheet.Objects, f.lines[key])
		}
	}
	setVisible(f.lines["tz"], f.schedule.takesZone())
	f.scroll.Refresh()
}

// goTo puts the cursor in a field, wherever that is folded or scrolled to.
func (f *jobForm) goTo(key string) {
	f.unfolded = f.unfolded || slices.Contains(f.kind.rare(), key)
	f.arrange()
	f.w.Canvas().Focus(f.fields[key].entry)
	scrollIntoView(f.lines[key])
}

// review reads the job that has been typed, and explains each bad value beside its field.
func (f *jobForm) review() (task.Job, map[string]error) {
	now := time.Now()
	job, problems := f.read(now)
	for key, field := range f.fields {
		if err := problems[key]; f.insisting || !errors.Is(err, errNeeded) {
			field.explain(inFormWords(err))
		} else {
			field.explain(nil)
		}
	}
	if slots := nextSlots(job, now); slots != "" && problems["schedule"] == nil {
		say(f.schedule.remark, "Next: "+slots, widget.SuccessImportance)
	}
	f.tell("", widget.MediumImportance)
	old, isExport := f.base.Action.(*task.Export)
	if f.base.Name != "" && isExport && !old.Continues(job.Action.(*task.Export)) {
		f.tell("With another file, cursor or destination, the export starts again from its first record.",
			widget.WarningImportance)
	}
	f.arrange()
	return job, problems
}

func (f *jobForm) read(now time.Time) (task.Job, map[string]error) {
	job, problems := f.base, map[string]error{}
	job.Task = job.Clone()
	shellToggled := false
	if command, ok := job.Action.(*task.Command); ok {
		command.Once, shellToggled = f.once.Checked, command.Shell != f.shell.Checked
	}
	for _, setting := range jobSettings(&job, f.shell.Checked, now) {
		if err := f.apply(setting, shellToggled && setting.Key == "command"); err != nil {
			problems[setting.Key] = err
		}
	}
	if !f.schedule.takesZone() {
		delete(problems, "tz")
	}
	if err := f.schedule.apply(&job.Schedule, now); err != nil {
		problems["schedule"] = err
	}
	job.Conditions = f.conditions
	if job.Schedule != f.base.Schedule {
		job.NextSlot = time.Time{}
	}
	if err := job.Check(now); err != nil {
		key := f.fieldOf(err)
		explained := problems[key] != nil || key == "cursor" && problems["query"] != nil
		if !explained {
			problems[key] = err
		}
	}
	return job, problems
}

// apply sets what has been typed in a field. One that was left alone is read only if its meaning has changed.
func (f *jobForm) apply(setting config.Setting, meaningChanged bool) error {
	key, field := setting.Key, f.fields[setting.Key]
	if !f.kind.has(key) {
		return nil
	}
	spec, empty := specOf(key), strings.TrimSpace(field.Text) == ""
	switch {
	case empty && (key == "name" || slices.Contains(f.kind.needed, key)):
		return errNeeded
	case !field.edited() && !meaningChanged:
		return nil
	case !spec.keepsMasked && field.stored != setting.String() && isMasked(field.stored) && isMasked(field.Text):
		return errMasked("it")
	case queue.IsS3Short(field.Text) && key == "to":
		address, _, err := queue.ExpandS3(field.Text, os.Getenv)
		return cmp.Or(err, setting.Set(address))
	case spec.isPath && !empty:
		return setting.Set(fromHome(field.Text))
	}
	return setting.Set(field.Text)
}

func (f *jobForm) fieldOf(err error) string {
	if blamed, ok := errors.AsType[queue.FieldError](err); ok && f.kind.has(string(blamed.Field)) {
		return string(blamed.Field)
	}
	return f.kind.needed[0]
}

// blame explains what only the outbox could find: a name in use, or a program, file or folder that is missing.
func (f *jobForm) blame(err error) {
	if _, refused := errors.AsType[queue.InputError](err); !refused {
		f.complain(err)
		return
	}
	key := f.fieldOf(err)
	f.fields[key].explain(inFormWords(err))
	f.goTo(key)
}

// inFormWords has an error name the form's fields by their titles.
func inFormWords(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(queue.Spell(err, func(field queue.Field) string {
		return cmp.Or(specOf(string(field)).title, string(field))
	}))
}
