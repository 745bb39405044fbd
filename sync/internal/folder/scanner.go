// Package folder turns the files under a folder into uploads, and sends them.
// It never changes a local file, and deletes nothing on either side.
package folder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/wake"
	"github.com/outbox/outbox/sync/internal/dirwatch"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/work"
)

// Scanner is the handler that scans folders, and queues an upload for each file that is new or changed.
type Scanner struct{ files }

// NewScanner makes a scanner.
func NewScanner(db *records.DB) *Scanner { return &Scanner{files{db}} }

// Traits implements [work.Handler].
func (*Scanner) Traits() queue.Traits { return queue.Traits{Local: true, Stateless: true} }

// CheckTask implements [work.TaskChecker].
func (h *Scanner) CheckTask(_ context.Context, t task.Task) error {
	return h.tree(*t.Action.(*task.Folder)).Check()
}

func (f files) tree(folder task.Folder) *dirwatch.Tree {
	return dirwatch.New(string(folder.Dir), folder.Ignore, f.db.Dir)
}

// Attempt queues an upload for each file that is new or changed. One that cannot be read holds up no other.
func (h *Scanner) Attempt(ctx context.Context, w work.Work) work.Outcome {
	folder, err := task.ActionOf[*task.Folder](w.Payload)
	if err != nil {
		return failure(ctx, err)
	}
	tree, tracker := h.tree(*folder), tracker{files: h.files, job: w.Item.Job, to: folder.To}
	queued := 0
	for scans := 1; ; scans++ {
		listing := tree.List()
		changed, unsettled, err := tracker.compare(ctx, listing)
		if err != nil {
			return failure(ctx, err)
		}
		if listing.Missing {
			return work.Reject("Nothing can be uploaded: "+text.Line(listing.Err.Error()), "plug in its drive, or edit the job")
		}
		n, err := h.queueAll(ctx, w.Item, changed)
		queued += n
		// A file that was saved just before this run belongs to it. One that is still growing is left to the watcher.
		if unsettled && scans == 1 {
			wake.Sleep(ctx, dirwatch.SettleTime)
			continue
		}
		waiting, readErr := h.hasUploads(ctx, w.Item.Job)
		if errors.Is(err, errNoRoom) && (waiting || queued > 0) {
			return work.Outcome{Verdict: work.NoRoom{}, What: "The disk has no room for more copies until some have been sent"}
		}
		if err := cmp.Or(ctx.Err(), listing.Err, err, readErr); err != nil {
			return failure(ctx, err)
		}
		o := work.Succeed("Queued " + text.Count(queued, "file", "files"))
		o.Delegated = waiting || queued > 0
		return o
	}
}

func failure(ctx context.Context, err error) work.Outcome {
	if ctx.Err() != nil {
		return work.Stopped
	}
	what := "Not every file could be queued: " + text.Line(err.Error())
	return work.UnlessShort(err, work.Reject(what, "mend that, then retry"))
}

var (
	errChanged = errors.New("it changed while it was being copied")
	errNoRoom  = errors.New("the disk of Outbox's data folder has no room for a copy")
)

// hasRoom leaves a tenth of the disk free, or 1 GiB if that is less. A disk that cannot be asked is taken to have room.
func (h *Scanner) hasRoom(size int64) bool {
	free, total, err := home.DiskRoom(h.db.Dir.Bodies())
	return err != nil || total == 0 || free >= uint64(size)+min(total/10, 1<<30)
}

// queueAll returns how many uploads it has queued, and the first error.
func (h *Scanner) queueAll(ctx context.Context, run queue.Item, changed []change) (queued int, first error) {
	for _, c := range changed {
		isNew, err := h.queue(ctx, run, c)
		if isNew {
			queued++
		}
		if !errors.Is(err, errChanged) && !errors.Is(err, fs.ErrNotExist) && !dirwatch.IsInUse(err) {
			first = cmp.Or(first, err)
		}
	}
	return queued, first
}

func (h *Scanner) queue(ctx context.Context, run queue.Item, c change) (isNew bool, err error) {
	if c.Size > queue.MaxBody {
		return false, errors.New(c.Relative + " is larger than the limit of 16 GiB")
	}
	if !c.Unchanged() { // a link or a pipe may have taken its place
		return false, errChanged
	}
	file, err := os.Open(c.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	content := unchangedReader{ctx, file, c.File}

	// A file that was only touched, renamed over or remounted is not worth a copy.
	if c.known.Size == c.Size && c.known.Sum != nil {
		sum := sha256.New()
		if _, err := io.Copy(sum, content); err != nil {
			return false, err
		}
		if bytes.Equal(sum.Sum(nil), c.known.Sum) {
			return false, h.restamp(ctx, run.Job, c)
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return false, err
		}
	}
	if !h.hasRoom(c.Size) {
		return false, fmt.Errorf("%w of %s", errNoRoom, c.Relative)
	}
	return h.queueCopy(ctx, run, c, content)
}

// unchangedReader reads a file, and fails at its end if it is no longer as it was listed.
type unchangedReader struct {
	ctx    context.Context
	file   *os.File
	listed dirwatch.File
}

func (r unchangedReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if errors.Is(err, io.EOF) && !r.listed.Unchanged() {
		err = errChanged
	}
	return n, cmp.Or(r.ctx.Err(), err)
}
