package folder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/work"
)

// Scanner is the handler that looks through folders, and queues an upload for each file that is new or changed.
type Scanner struct {
	files
	memory memory
}

// NewScanner makes a scanner.
func NewScanner(db *records.DB) *Scanner { return &Scanner{files: files{db}} }

// Traits implements [work.Handler].
func (*Scanner) Traits() queue.Traits { return queue.Traits{Local: true, Stateless: true} }

// CheckTask implements [work.TaskChecker].
func (*Scanner) CheckTask(_ context.Context, t task.Task) error {
	return checkFolder(*t.Action.(*task.Folder))
}

// Attempt queues an upload for each file that is new or changed. One that cannot be read holds up no other.
func (h *Scanner) Attempt(ctx context.Context, w work.Work) work.Outcome {
	folder, err := task.ActionOf[*task.Folder](w.Payload)
	if err != nil {
		return failure(ctx, err)
	}
	queued := 0
	for looks := 1; ; looks++ {
		s, err := h.look(ctx, w.Item.Job, *folder, func(string) {})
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
		return work.Succeed("Queued " + text.Count(queued, "file", "files"))
	}
}

// look surveys a job's folder, and notes at once which files have gone.
func (h *Scanner) look(ctx context.Context, job string, f task.Folder, visitFolder func(string)) (survey, error) {
	known, err := h.files.list(ctx, job)
	if err != nil {
		return survey{}, err
	}
	s := h.survey(f, known, visitFolder)
	if len(s.gone) > 0 {
		err = h.files.markGone(ctx, job, s.gone)
	}
	return s, err
}

func failure(ctx context.Context, err error) work.Outcome {
	if ctx.Err() != nil {
		return work.Stopped
	}
	what := "Not every file could be queued: " + text.Line(err.Error())
	return work.UnlessShort(err, work.Reject(what, "mend that, then retry"))
}

var errChanged = errors.New("it changed while it was being copied")

func (h *Scanner) upload(ctx context.Context, run queue.Item, found Found) (isNew bool, err error) {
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
	return h.files.queueCopy(ctx, run, found, steady{file, found})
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
