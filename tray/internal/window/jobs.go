package window

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

// jobsPage lists the jobs, beside the details of one.
type jobsPage struct {
	w        *Window
	jobs     []listedJob
	resident bool
	selected string

	list                *widget.List
	pane                *jobPane
	body, listing, none *fyne.Container
}

func newJobsPage(w *Window) *jobsPage {
	p := &jobsPage{w: w, pane: newJobPane(w), none: noJobs(w)}
	p.list = widget.NewList(func() int { return len(p.jobs) }, func() fyne.CanvasObject { return newRow() }, p.drawRow)
	p.list.OnSelected = func(row int) {
		p.list.Unselect(row)
		p.choose(p.jobs[row].Name)
	}
	add := widget.NewButtonWithIcon("Add a job", theme.ContentAddIcon(), func() { addJob(w, commandJob) })
	split := container.NewHSplit(stacked(nil, p.list, inset(container.NewHBox(add))), p.pane.content)
	split.Offset = 0.45
	p.listing = container.NewStack(split)
	p.body = container.NewStack(loading(), p.listing, p.none)
	showOnly(p.body, p.body.Objects[0])
	return p
}

func noJobs(w *Window) *fyne.Container {
	kinds := container.New(layout.NewFormLayout())
	for _, kind := range jobKinds {
		button := widget.NewButtonWithIcon(kind.title, kind.icon, func() { addJob(w, kind) })
		button.Alignment = widget.ButtonAlignLeading
		kinds.Objects = append(kinds.Objects, button, label(kind.about, muted))
	}
	return placard(theme.CalendarIcon(), "No jobs yet",
		"A job is work with a name and, if you like, a schedule. Outbox retries it,\ncatches up after sleep, and tells you if it stops succeeding.", kinds)
}

func (p *jobsPage) content() fyne.CanvasObject { return p.body }

func (p *jobsPage) choose(name string) {
	p.selected = name
	p.w.refresh()
}

func (p *jobsPage) reader() reader {
	wanted := p.selected
	return func(ctx context.Context, status view.Status) (func(), error) {
		jobs, err := listJobs(ctx, p.w.outbox)
		if len(jobs) == 0 {
			return func() { showOnly(p.body, p.none) }, err
		}
		at := slices.IndexFunc(jobs, func(job listedJob) bool { return job.Name == wanted })
		if at < 0 {
			at = max(0, slices.IndexFunc(jobs, listedJob.needsUser))
		}
		runs, err := p.readRuns(ctx, jobs[at].Name)
		return func() {
			if p.selected != wanted {
				return // the user has moved on, and another reading follows
			}
			p.jobs, p.resident, p.selected = jobs, status.Sender.Resident, jobs[at].Name
			showOnly(p.body, p.listing)
			p.pane.show(jobs[at], runs)
			p.list.Refresh()
		}, err
	}
}

func (p *jobsPage) readRuns(ctx context.Context, job string) (runs []view.Details, _ error) {
	_, items, err := p.w.outbox.Jobs.Get(ctx, job)
	if errors.Is(err, queue.ErrNoJob) {
		return nil, nil // it has just been removed, and another reading follows
	}
	for _, it := range items {
		if run, err := p.w.outbox.Items.Show(ctx, it.ID); err == nil {
			run.History = run.History[max(0, len(run.History)-1):]
			runs = append(runs, run)
		} else if !errors.Is(err, queue.ErrNoItem) {
			return nil, err
		}
	}
	return runs, err
}

func (p *jobsPage) drawRow(index int, o fyne.CanvasObject) {
	job, now, next := p.jobs[index], time.Now(), ""
	if p.resident && !job.NextRun().IsZero() { // with no resident, nothing happens then
		next = job.Next(now)
	}
	look, standing, _ := job.standing(now)
	r := o.(*row)
	r.setSelected(job.Name == p.selected)
	r.fill(look, job.Name, standing, strings.Join([]string{kindOf(job.Task).title, job.When()}, " · "), next)
}

// countDown redraws the rows, which tell how soon their jobs run.
func (p *jobsPage) countDown() {
	if p.resident && p.w.inView() == p {
		p.list.Refresh()
	}
}
