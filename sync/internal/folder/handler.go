package folder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

// Records is what folder jobs keep in the outbox.
type Records interface {
	Jobs(context.Context) ([]queue.JobStatus, error)
	Files(ctx context.Context, job string) ([]queue.File, error)
	MarkGone(ctx context.Context, job string, urls []string) error
	// Look has the job's folder looked through, as a slot of a schedule would.
	Look(ctx context.Context, job string) error
	// Upload queues a copy of a file, and reports whether its content was new.
	Upload(ctx context.Context, run queue.Item, file Found, content io.Reader) (bool, error)

	// File finds the file of which an upload is a version. It is zero if another has taken its name.
	File(ctx context.Context, upload queue.Item) (queue.File, error)
	// UpdateFile changes that file, if there is one.
	UpdateFile(ctx context.Context, upload queue.Item, change func(*queue.File)) error
}

// Handler looks through folders.
type Handler struct {
	Records Records
	Dir     home.Dir

	memory memory
}

// Probe has nothing to check: a look through a folder has no backend.
func (*Handler) Probe(context.Context, work.Work) work.Probe { return work.Probe{} }

// Attempt queues an upload for each file that is new or changed. One that cannot be read holds up no other.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	task, err := queue.TaskOf(w.Payload.Spec)
	if err != nil {
		return failure(ctx, err)
	}
	queued := 0
	for looks := 1; ; looks++ {
		s, err := h.look(ctx, w.Item.Job, *task.Folder, func(string) {})
		if err != nil {
			return failure(ctx, err)
		}
		if s.missing {
			return work.Reject("Nothing can be uploaded: "+text.Line(s.trouble.Error()), "plug in its drive, or edit the job")
		}
		for _, found := range s.changed {
			isNew, err := h.upload(ctx, w.Item, found)
			if err == nil {
				h.memory.forget(found.Path, found.seen.at.Add(time.Nanosecond))
			}
			if isNew {
				queued++
			}
			if !errors.Is(err, errChanged) && !errors.Is(err, fs.ErrNotExist) {
				s.trouble = cmp.Or(s.trouble, err)
			}
		}
		// A file that was saved just before this run belongs to it. One that is still growing is left to the watcher.
		if s.unsettled && looks == 1 && sleep(ctx, quiet) {
			continue
		}
		if err := cmp.Or(ctx.Err(), s.trouble); err != nil {
			return failure(ctx, err)
		}
		return work.Outcome{Verdict: work.Done, What: "Queued " + text.Count(queued, "file", "files")}
	}
}

// look surveys a job's folder, and notes at once which files have gone.
func (h *Handler) look(ctx context.Context, job string, f queue.Folder, visitFolder func(string)) (survey, error) {
	known, err := h.Records.Files(ctx, job)
	if err != nil {
		return survey{}, err
	}
	s := h.survey(f, known, visitFolder)
	if len(s.gone) > 0 {
		err = h.Records.MarkGone(ctx, job, s.gone)
	}
	return s, err
}

func failure(ctx context.Context, err error) work.Outcome {
	if ctx.Err() != nil {
		return work.Stopped
	}
	return work.Reject("Not every file could be queued: "+text.Line(err.Error()), "mend that, then retry")
}

var errChanged = errors.New("it changed while it was being copied")

func (h *Handler) upload(ctx context.Context, run queue.Item, found Found) (isNew bool, err error) {
	if found.Size > queue.MaxBody {
		return false, errors.New(found.Relative + " is larger than the limit of 16 GiB")
	}
	// A link or a pipe may have taken its place since the survey.
	if info, err := os.Lstat(found.Path); err != nil || !info.Mode().IsRegular() {
		return false, cmp.Or(err, errChanged)
	}
	file, err := os.Open(found.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return h.Records.Upload(ctx, run, found, steady{file, found})
}

// steady reads a file, and fails at its end if it is no longer as it was found.
type steady struct {
	file  *os.File
	found Found
}

func (s steady) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	if errors.Is(err, io.EOF) {
		if info, statErr := s.file.Stat(); statErr != nil || info.Size() != s.found.Size || !info.ModTime().Equal(s.found.ModTime) {
			err = cmp.Or(statErr, errChanged)
		}
	}
	return n, err
}
