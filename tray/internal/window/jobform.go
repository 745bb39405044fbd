package window

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

var errNeeded = errors.New("this is needed")

// jobForm is the dialog that adds or edits a job. It changes only what was typed, so masked secrets keep their values.
type jobForm struct {
	*modal
	kind       *jobKind
	base       task.Job // with its secrets
	conditions queue.Conditions
	insisting  bool // the user has tried to save, so what is missing is an error now

	fields  map[string]*field
	lines   map[string]fyne.CanvasObject
	caveats *widget.Label
	sheet   *fyne.Container
}

func newJobForm(w *Window, kind *jobKind, base task.Job) *jobForm {
	f := &jobForm{
		modal: newModal(w), kind: kind, base: base, conditions: base.Conditions,
		fields: map[string]*field{}, lines: map[string]fyne.CanvasObject{}, caveats: label("", small, wrapped), sheet: container.NewVBox(),
	}
	f.refused = f.blame
	for _, spec := range jobFields {
		e := newEntry(w)
		if spec.rows > 0 {
			e = newTextArea(w, spec.rows)
		}
		e.PlaceHolder, e.OnChanged = spec.example, func(string) { f.review() }
		added := newField(e, spec.hint)
		var browse fyne.CanvasObject
		if spec.pick != nil {
			browse = browseButton(added, spec.pick)
		}
		f.fields[spec.key], f.lines[spec.key] = added, added.line(spec.title, 420, browse)
		f.sheet.Add(f.lines[spec.key])
		if spec.key == "tz" {
			checks := container.NewHBox(f.condition("the network is not metered", queue.Unmetered), f.condition("plugged in", queue.OnPower))
			f.sheet.Add(titled("Only when", between(wide(420, checks), f.caveats, nil)))
		}
	}
	return f
}

func (f *jobForm) condition(title string, condition queue.Conditions) *widget.Check {
	check := widget.NewCheck(title, func(on bool) {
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
	var kinds *widget.RadioGroup
	kinds = choice(func() {
		f.kind = jobKinds[slices.Index(titles, kinds.Selected)]
		f.base.Task, f.insisting = f.kind.blank(), false
		f.review()
	}, titles...)
	kinds.Selected = kind.title
	f.sheet.Objects = slices.Insert(f.sheet.Objects, 0, fyne.CanvasObject(titled("Kind", kinds)))
	f.open("Add a job", "Add", "name", w.outbox.Jobs.Add)
}

// editJob takes the job with its secrets, and its task as the user sees it.
func editJob(w *Window, job task.Job, shown task.Task) {
	f := newJobForm(w, kindOf(job.Task), job)
	job.Task = shown
	f.load(job)
	f.fields["name"].Disable()
	f.open("Edit "+text.Shorten(job.Name, 40), "Save", f.kind.keys[0], w.outbox.Jobs.Edit)
}

func (f *jobForm) load(job task.Job) {
	for _, setting := range jobSettings(&job, time.Now()) {
		field := f.fields[setting.Key]
		field.stored = text.Block(setting.String())
		field.Text = field.stored
	}
}

func (f *jobForm) open(title, verb, focus string, store func(context.Context, task.Job) error) {
	var entries []*entry
	for _, field := range f.fields {
		entries = append(entries, field.entry)
	}
	f.onSubmit(verb, func() {
		f.insisting = true
		if job, valid := f.review(); valid {
			f.store(func(ctx context.Context) error { return store(ctx, job) }, func() { f.w.jobs.choose(job.Name) })
		}
	}, entries...)
	f.review()
	f.show(title, fyne.NewSize(1000, 650), container.NewVScroll(f.sheet), f.fields[focus].entry)
}

// review reads the job that has been typed, and explains each bad value beside its field.
func (f *jobForm) review() (job task.Job, valid bool) {
	now := time.Now()
	job, problems := f.read(now)
	for key, field := range f.fields {
		setVisible(f.lines[key], f.kind.has(key))
		if err := problems[key]; f.insisting || !errors.Is(err, errNeeded) {
			field.explain(inFormWords(err))
		} else {
			field.explain(nil)
		}
	}
	if slots := nextSlots(job, now); slots != "" && problems["schedule"] == nil {
		say(f.fields["schedule"].remark, "Next: "+slots, widget.SuccessImportance)
	}
	old, isExport := f.base.Action.(*task.Export)
	if f.base.Name != "" && isExport && !old.Continues(job.Action.(*task.Export)) {
		say(f.note, "With another file, cursor or destination, the export starts again from its first record.", widget.WarningImportance)
	} else {
		say(f.note, "", widget.MediumImportance)
	}
	f.sheet.Refresh()
	return job, len(problems) == 0
}

func (f *jobForm) read(now time.Time) (task.Job, map[string]error) {
	job, problems := f.base, map[string]error{}
	job.Task = job.Clone()
	for _, setting := range jobSettings(&job, now) {
		if err := f.apply(setting); err != nil {
			problems[setting.Key] = err
		}
	}
	if job.Conditions = f.conditions; job.Schedule != f.base.Schedule {
		job.NextSlot = time.Time{}
	}
	if err := job.Check(now); err != nil {
		key := f.fieldOf(err)
		if explained := problems[key] != nil || key == "schedule" && problems["tz"] != nil || key == "cursor" && problems["query"] != nil; !explained {
			problems[key] = err
		}
	}
	return job, problems
}

func (f *jobForm) apply(setting config.Setting) error {
	field := f.fields[setting.Key]
	spec := jobFields[slices.IndexFunc(jobFields, func(spec jobField) bool { return spec.key == setting.Key })]
	switch {
	case !f.kind.has(spec.key):
		return nil
	case spec.needed && strings.TrimSpace(field.Text) == "":
		return errNeeded
	case !field.edited():
		return nil
	case spec.key != "env" && field.stored != setting.String() && isMasked(field.stored) && isMasked(field.Text):
		return errMasked("it")
	case spec.pick != nil:
		return setting.Set(fromHome(field.Text))
	}
	return setting.Set(field.Text)
}

func (f *jobForm) fieldOf(err error) string {
	if blamed, ok := errors.AsType[queue.FieldError](err); ok && f.kind.has(string(blamed.Field)) {
		return string(blamed.Field)
	}
	return f.kind.keys[0]
}

// blame explains what only the outbox could find: a name in use, or a program, file or folder that is missing.
func (f *jobForm) blame(err error) {
	if _, refused := errors.AsType[queue.InputError](err); !refused {
		f.complain(err)
		return
	}
	at := f.fields[f.fieldOf(err)]
	at.explain(inFormWords(err))
	f.sheet.Refresh()
	f.w.Canvas().Focus(at.entry)
}

// inFormWords has an error name the form's fields in place of the command line's flags.
func inFormWords(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(queue.Spell(err, func(field queue.Field) string {
		for _, spec := range jobFields {
			if spec.key == string(field) {
				return spec.title
			}
		}
		return "this field, alone, as in 15m" // only "every" has no field of its own
	}))
}
