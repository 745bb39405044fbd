package command

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/dirwatch"
	"github.com/outbox/outbox/sync/internal/mutate"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/work"
)

// watchedTree leaves out .git, to which nearly every git command writes: a job that commits would never stop.
func watchedTree(f task.Folder, own home.Dir) *dirwatch.Tree {
	return dirwatch.New(string(f.Dir), slices.Concat([]string{".git"}, f.Ignore), own)
}

// Fingerprint sums up the folder that a job's command watches. It is empty for any other job.
func Fingerprint(job task.Job, own home.Dir) string {
	if job.Trigger().Dir == "" {
		return ""
	}
	return fingerprint(watchedTree(job.Trigger(), own).List())
}

// fingerprint leaves out the files' change times, so that a command which sets their modes does not start itself.
func fingerprint(l dirwatch.Listing) string {
	sum := sha256.New()
	for _, file := range l.Files {
		fmt.Fprintf(sum, "%q %d %d\n", file.Relative, file.Size, file.ModTime)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// watch is one folder being watched.
type watch struct {
	folder task.Folder
	relist wake.Signal
	stop   context.CancelFunc
}

// Watch ends what a killed Outbox left running. Then it starts each job whose folder has changed and settled.
func (h *Handler) Watch(ctx context.Context, signals work.Signals) {
	h.endLeftovers()
	var watching sync.WaitGroup
	defer watching.Wait()
	for watches := map[string]watch{}; ctx.Err() == nil; {
		wanted, err := records.Read(ctx, h.db, triggers)
		for name, w := range watches {
			if err == nil && !reflect.DeepEqual(wanted[name], w.folder) {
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
		select {
		case <-ctx.Done():
		case <-signals.Changed:
			select {
			case <-ctx.Done():
			case <-time.After(dirwatch.Debounce):
			}
		case <-signals.Woke:
			for _, w := range watches {
				w.relist.Notify()
			}
		}
	}
}

func triggers(r *records.Reader) (map[string]task.Folder, error) {
	jobs, err := r.Jobs()
	folders := map[string]task.Folder{}
	for _, job := range jobs {
		if job.Trigger().Dir != "" && !job.Disabled {
			folders[job.Name] = job.Trigger()
		}
	}
	return folders, err
}

func (h *Handler) watch(ctx context.Context, job string, w watch) {
	var latest, reported, warning string
	var since time.Time // when the folder was first seen as latest. Files that are moved or deleted have no new date
	listed := func(l dirwatch.Listing) (again bool) {
		current := fingerprint(l)
		if current != latest {
			latest, since = current, time.Now()
		}
		if l.Missing || current == reported {
			return false
		}
		if time.Since(since) < dirwatch.SettleTime {
			return true
		}
		if err := h.report(ctx, job, w.folder, current); err != nil {
			return true
		}
		reported = current
		return false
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
	watchedTree(w.folder, h.db.Dir).Watch(ctx, w.relist, dirwatch.Visitor{Listed: listed, Unwatched: unwatched})
}

// report starts a job, unless its folder is as it was when that was last done.
func (h *Handler) report(ctx context.Context, name string, f task.Folder, fingerprint string) error {
	return h.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		job, err := mutate.FindJob(tx.Snapshot, name)
		if err != nil {
			return err
		}
		if job.Seen == fingerprint || !reflect.DeepEqual(job.Trigger(), f) {
			return nil
		}
		job.Seen = fingerprint
		return mutate.StartJobs(tx, []task.Job{*job}, now)
	})
}
