package folder

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/dirwatch"
	"github.com/outbox/outbox/sync/internal/mutate"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/work"
)

// watch is one folder being watched.
type watch struct {
	folder task.Folder
	relist wake.Signal
	stop   func() // returns once the watch has ended
}

// Watch watches the folder of each enabled job.
func (h *Scanner) Watch(ctx context.Context, signals work.Signals) {
	watches := map[string]watch{}
	for ctx.Err() == nil {
		if jobs, err := records.Read(ctx, h.db, (*records.Reader).Jobs); err == nil {
			h.follow(ctx, jobs, watches)
		}
		select {
		case <-ctx.Done():
		case <-signals.Changed:
			sleep(ctx, dirwatch.Debounce)
		case <-signals.Woke:
			for _, w := range watches {
				w.relist.Notify()
			}
		}
	}
	h.follow(ctx, nil, watches)
}

// follow stops and starts watches, so that they are those that the jobs need.
func (h *Scanner) follow(ctx context.Context, jobs []task.Job, watches map[string]watch) {
	wanted := map[string]task.Folder{}
	for _, job := range jobs {
		folder, isFolder := job.Action.(*task.Folder)
		if isFolder && !job.Disabled {
			wanted[job.Name] = *folder
		}
	}
	for name, w := range watches {
		if !reflect.DeepEqual(wanted[name], w.folder) {
			w.stop()
			delete(watches, name)
		}
	}
	for name, folder := range wanted {
		if _, watched := watches[name]; watched {
			continue
		}
		var watching sync.WaitGroup
		own, cancel := context.WithCancel(ctx)
		w := watch{folder, wake.New(), func() {
			cancel()
			watching.Wait()
		}}
		watches[name] = w
		watching.Go(func() { h.watch(own, name, w) })
	}
}

// watch asks for a run whenever the folder has something for one to do or to report.
func (h *Scanner) watch(ctx context.Context, job string, w watch) {
	tracker := tracker{files: h.files, job: job, to: w.folder.To}
	reported, warning := false, ""
	listed := func(l dirwatch.Listing) (again bool) {
		changed, unsettled, err := tracker.compare(ctx, l)
		// An error gets one run, which fails with it. Its end gets another, which clears that failure.
		failed, unreadable := h.failed(ctx, job), l.Err != nil
		if err == nil && (len(changed) > 0 || failed && !unreadable || unreadable && !failed && !reported) {
			err = h.requestScan(ctx, job)
		}
		reported = unreadable && err == nil
		return unsettled || err != nil
	}
	unwatched := func(cause error) {
		before := warning
		warning = ""
		if cause != nil {
			warning = "The folder of " + job + " cannot be watched, so it is scanned more often (" + cause.Error() + ")"
		}
		if warning != before {
			h.db.Feed.Warn("watch "+job, warning)
		}
	}
	h.tree(w.folder).Watch(ctx, w.relist, dirwatch.Visitor{Listed: listed, Unwatched: unwatched})
}

// requestScan has a job's folder scanned, as a slot of a schedule would.
func (h *Scanner) requestScan(ctx context.Context, name string) error {
	return h.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		return mutate.ChangeJob(tx, name, func(job *task.Job) (err error) {
			if !job.Disabled {
				_, err = mutate.MakeJobDue(tx, job, now)
			}
			return err
		})
	})
}

// failed reports whether the job's last run needs the user.
func (h *Scanner) failed(ctx context.Context, name string) bool {
	run, _ := records.Read(ctx, h.db, func(r *records.Reader) (*queue.Item, error) { return r.Run(name) })
	return run != nil && run.State.NeedsUser()
}
