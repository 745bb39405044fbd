package window

import (
	"context"
	"reflect"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

// jobPane shows the selected job, and acts on it.
type jobPane struct {
	w    *Window
	job  listedJob
	runs []view.Details // newest first, each with its last attempt

	content, facts *fyne.Container
	scroll         *container.Scroll
	title          *widget.Label
	reveal         *widget.Check
	run, toggle    *widget.Button
}

func newJobPane(w *Window) *jobPane {
	p := &jobPane{w: w, title: label("", bold, large, clipped), facts: container.NewVBox()}
	p.reveal = widget.NewCheck("Show secrets", func(bool) { p.draw() })
	p.run, p.toggle = widget.NewButton("Run now", p.runNow), widget.NewButton("Disable", p.toggleEnabled)
	edit := widget.NewButton("Edit", func() { editJob(w, p.job.Revealed().Job, p.visibleTask()) })
	p.scroll = container.NewVScroll(p.facts)
	buttons := container.NewHBox(p.run, edit, p.toggle, widget.NewButton("Remove…", p.askToRemove), layout.NewSpacer(), p.reveal)
	p.content = inset(stacked(container.NewVBox(p.title, buttons), p.scroll, nil))
	return p
}

func (p *jobPane) visibleTask() task.Task {
	if p.reveal.Checked {
		return p.job.Revealed().Task
	}
	return p.job.Task
}

func (p *jobPane) show(job listedJob, runs []view.Details) {
	if reflect.DeepEqual(job, p.job) && reflect.DeepEqual(runs, p.runs) {
		return
	}
	if job.Name != p.job.Name {
		p.reveal.Checked = false
		p.scroll.ScrollToTop()
	}
	p.job, p.runs = job, runs
	p.draw()
}

func (p *jobPane) draw() {
	job, now := p.job, time.Now()
	say(p.title, job.Name, widget.MediumImportance)
	if p.run.Importance = widget.MediumImportance; job.needsRun() {
		primary(p.run)
	}
	if p.toggle.Text = "Disable"; job.Disabled {
		p.toggle.Text = "Enable"
	}

	look, words, detail := job.standing(now)
	standing := container.NewVBox(lines(label(words, bold, toned(look.tone)), label(detail, wrapped)))
	if job.firstFailed != 0 {
		standing.Add(container.NewHBox(primary(widget.NewButton("Show in the queue", func() { p.w.Go(desktop.Place{Item: job.firstFailed}) }))))
	}
	facts := []task.Fact{{Name: "Schedule", Value: job.When()}}
	if !job.NextSlot.IsZero() {
		facts = append(facts, task.Fact{Name: "Next", Value: nextSlots(job.Job.Job, now)})
	}
	if !job.LastSuccess.IsZero() {
		facts = append(facts, task.Fact{Name: "Last success", Value: text.Clock(job.LastSuccess, now)})
	}
	p.facts.Objects = []fyne.CanvasObject{
		standing, widget.NewSeparator(),
		factSheet(append(facts, taskFacts(p.visibleTask())...)), widget.NewSeparator(), label("Recent results", bold),
	}
	for _, run := range p.runs {
		if p.reveal.Checked {
			run = run.Revealed()
		}
		p.facts.Objects = append(p.facts.Objects, runEvent(run, now))
	}
	if len(p.runs) == 0 {
		p.facts.Objects = append(p.facts.Objects, label("There are none to show.", muted))
	}
	p.content.Refresh()
}

func runEvent(run view.Details, now time.Time) fyne.CanvasObject {
	if len(run.History) == 0 {
		return event(moods[run.State], "queued "+text.Clock(run.CreatedAt, now), run.Detail, "")
	}
	last := run.History[0]
	return event(moods[run.State], timing(last, now), run.Detail, excerpt(run.Kind, last.Output))
}

func (p *jobPane) runNow() {
	name := p.job.Name
	p.w.do(func(ctx context.Context) error {
		_, err := p.w.outbox.Jobs.Run(ctx, name)
		return err
	})
}

func (p *jobPane) toggleEnabled() {
	name, enable := p.job.Name, p.job.Disabled
	p.w.do(func(ctx context.Context) error { return p.w.outbox.Jobs.SetEnabled(ctx, name, enable) })
}

func (p *jobPane) askToRemove() {
	name, loss := p.job.Name, kindOf(p.job.Task).loss
	p.w.confirm("Remove this job?", name+"\n"+loss+" This cannot be undone.", "Remove job", "Keep it", func() {
		p.w.do(func(ctx context.Context) error { return p.w.outbox.Jobs.Remove(ctx, name) })
	})
}
