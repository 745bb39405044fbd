package folder

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/outbox/outbox/internal/bell"
	"github.com/outbox/outbox/internal/queue"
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
	folder queue.Folder
	poke   bell.Bell
	stop   context.CancelFunc
}

// Keep watches the folder of each enabled job.
func (h *Handler) Keep(ctx context.Context, news work.News) {
	var watching sync.WaitGroup
	defer watching.Wait()
	for watches := map[string]watch{}; ctx.Err() == nil; {
		if jobs, err := h.Records.Jobs(ctx); err == nil {
			wanted := map[string]queue.Folder{}
			for _, job := range jobs {
				if job.Folder != nil && !job.Disabled {
					wanted[job.Name] = *job.Folder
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
					w := watch{folder, bell.New(), stop}
					watches[name] = w
					watching.Go(func() { h.watch(own, name, w) })
				}
			}
		}
		select {
		case <-ctx.Done():
		case <-news.Changed:
			sleep(ctx, gather)
		case <-news.Woke:
			for _, w := range watches {
				w.poke.Ring()
			}
		}
	}
}

// watch asks for a run whenever the folder has something for one to do or to say.
func (h *Handler) watch(ctx context.Context, job string, w watch) {
	addWatch, closeEvents := h.events(w.poke)
	defer closeEvents()
	for reported := false; ; {
		begun, blind := time.Now(), false
		s, err := h.look(ctx, job, w.folder, func(folder string) { blind = !addWatch(folder) || blind })
		took := time.Since(begun)
		// Trouble is reported once, and its end clears the report.
		failed, troubled := h.failed(ctx, job), s.trouble != nil
		if err == nil && (len(s.changed) > 0 || failed && !troubled || troubled && !failed && !reported) {
			err = h.Records.Look(ctx, job)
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

// failed reports whether the job's last run needs the user.
func (h *Handler) failed(ctx context.Context, name string) bool {
	jobs, _ := h.Records.Jobs(ctx)
	for _, job := range jobs {
		if job.Name == name {
			return job.Run != nil && job.Run.State.NeedsUser()
		}
	}
	return false
}

// events rings a bell for every change in the folders that are added. add reports whether it could watch one.
func (h *Handler) events(poke bell.Bell) (add func(folder string) bool, stop func()) {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return func(string) bool { return false }, func() {}
	}
	go func() {
		for open := true; open; poke.Ring() {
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
