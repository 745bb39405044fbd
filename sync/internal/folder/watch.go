package folder

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/work"
)

const (
	// File events can be lost, and network drives send none, so a folder is also surveyed now and then.
	surveyEvery = 10 * time.Minute
	// A folder that is missing, or has no watch, can only be polled.
	pollEvery = 5 * time.Second
	// gather lets a burst of events, such as an editor's save by renaming, make one survey.
	gather = 300 * time.Millisecond
)

// watch is one folder being watched.
type watch struct {
	folder task.Folder
	poke   wake.Signal
	stop   context.CancelFunc
}

// Watch watches the folder of each enabled job.
func (h *Scanner) Watch(ctx context.Context, signals work.Signals) {
	var watching sync.WaitGroup
	defer watching.Wait()
	for watches := map[string]watch{}; ctx.Err() == nil; {
		if jobs, err := records.Read(ctx, h.db, (*records.Reader).Jobs); err == nil {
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
				if _, watched := watches[name]; !watched {
					own, stop := context.WithCancel(ctx)
					w := watch{folder, wake.New(), stop}
					watches[name] = w
					watching.Go(func() { h.watch(own, name, w) })
				}
			}
		}
		select {
		case <-ctx.Done():
		case <-signals.Changed:
			sleep(ctx, gather)
		case <-signals.Woke:
			for _, w := range watches {
				w.poke.Notify()
			}
		}
	}
}

// watch asks for a run whenever the folder has something for one to do or to say.
func (h *Scanner) watch(ctx context.Context, job string, w watch) {
	addWatch, closeEvents := h.events(w.poke)
	defer closeEvents()
	for reported := false; ; {
		begun, blind := time.Now(), false
		s, err := h.look(ctx, job, w.folder, func(folder string) { blind = !addWatch(folder) || blind })
		took := time.Since(begun)
		// Trouble is reported once, and its end clears the report.
		failed, troubled := h.failed(ctx, job), s.trouble != nil
		if err == nil && (len(s.changed) > 0 || failed && !troubled || troubled && !failed && !reported) {
			err = h.requestScan(ctx, job)
		}
		reported = troubled && err == nil

		next := surveyEvery
		switch {
		case s.unsettled:
			next = quiet / 2
		case s.missing || err != nil:
			next = pollEvery
		case blind:
			next = 12 * pollEvery
		}
		select {
		case <-ctx.Done():
			return
		case <-w.poke:
		case <-time.After(next):
		}
		if !sleep(ctx, max(gather, 4*took)) { // a huge, busy folder takes no more than a fifth of a core
			return
		}
	}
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

// events rings a bell for every change in the folders that are added. add reports whether it could watch one.
func (h *Scanner) events(poke wake.Signal) (add func(folder string) bool, stop func()) {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return func(string) bool { return false }, func() {}
	}
	go func() {
		for open := true; open; poke.Notify() {
			select {
			case event, more := <-files.Events:
				open = more
				h.memory.witness(event)
			case _, open = <-files.Errors:
			}
		}
	}()
	return func(folder string) bool { return files.Add(folder) == nil }, func() { _ = files.Close() }
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
