package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
	"github.com/outbox/outbox/sync/internal/records"
)

// files is what folder jobs keep in the outbox: a record for each file that they have seen, and its uploads.
type files struct{ db *records.DB }

func (f files) list(ctx context.Context, job string) ([]queue.File, error) {
	return records.Read(ctx, f.db, func(r *records.Reader) ([]queue.File, error) { return r.Files(job) })
}

func (f files) markGone(ctx context.Context, job string, urls []string) error {
	return f.db.Store.Write(ctx, func(tx *store.Tx) error {
		for _, address := range urls {
			if err := tx.MarkGone(job, address); err != nil {
				return err
			}
		}
		return nil
	})
}

// queueCopy queues a copy of a file for a job's run, and reports whether its content was new.
func (f files) queueCopy(ctx context.Context, run queue.Item, found Found, content io.Reader) (isNew bool, err error) {
	spool := f.db.Store.Spool()
	defer spool.Close()
	body, err := spool.Add(ctx, content)
	if err != nil {
		return false, err
	}
	err = f.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		job, jobErr := mutate.FindJob(tx.Snapshot, run.Job)
		known, fileErr := tx.File(run.Job, fileKey(found.URL))
		if err := cmp.Or(jobErr, fileErr, tx.CheckClaim(run)); err != nil {
			return err
		}
		file := queue.File{
			URL: fileKey(found.URL), Size: found.Size, ModTime: found.ModTime.UnixNano(), Birth: found.Birth, Sum: body.Sum,
		}
		isNew = known == nil || !bytes.Equal(known.Sum, file.Sum)
		if known != nil && (!isNew || found.Continues(*known)) {
			file.Owned, file.Attempted = known.Owned, known.Attempted
			file.FirstItem, file.LastItem = known.FirstItem, known.LastItem
		}
		if isNew {
			if err := queueUpload(tx, *job, &file, found, body, now); err != nil {
				return err
			}
		}
		return tx.PutFile(job.Name, file)
	})
	return isNew && err == nil, err
}

func queueUpload(tx *store.Tx, job task.Job, file *queue.File, found Found, body queue.Body, now time.Time) error {
	r := mutate.Request{Stored: body, Job: job.Name, Conditions: job.Conditions}
	r.Method, r.URL, r.Label = http.MethodPut, job.Action.(*task.Folder).To, text.Shorten(found.Relative, 250)
	contentType := cmp.Or(mime.TypeByExtension(path.Ext(found.Relative)), "application/octet-stream")
	r.Header = http.Header{"Content-Type": {contentType}}
	if !file.Owned {
		r.Header.Set(queue.GuardHeader, "*")
	}
	var err error
	if r.Origin, err = r.Normalize(now); err != nil { // which turns the credentials in the job's URL into a header
		return err
	}
	r.URL = found.URL
	id, err := mutate.InsertRequest(tx, r, now)
	if err != nil {
		return err
	}

	older, err := tx.Item(file.LastItem)
	file.FirstItem, file.LastItem = cmp.Or(file.FirstItem, id), id
	switch {
	case errors.Is(err, queue.ErrNoItem):
		return nil
	case err != nil:
		return err
	case older.State.Finished() || fileKey(older.URL) != file.URL: // one that the user has sent elsewhere is kept
		return nil
	}
	return mutate.Replace(tx, older, id, now)
}

// fileOf finds the file of which an upload is a version, or nil if another has taken its name.
func fileOf(s store.Snapshot, upload queue.Item) (*queue.File, error) {
	file, err := s.File(upload.Job, fileKey(upload.URL))
	if file == nil || upload.ID < file.FirstItem || upload.ID > file.LastItem {
		return nil, err
	}
	return file, nil
}

// of finds the file of which an upload is a version. It is zero if another has taken its name.
func (f files) of(ctx context.Context, upload queue.Item) (queue.File, error) {
	file, err := records.Read(ctx, f.db, func(r *records.Reader) (*queue.File, error) {
		return fileOf(r.Snapshot, upload)
	})
	if file == nil {
		return queue.File{}, err
	}
	return *file, nil
}

// update changes the file of which an upload is a version, if there is one.
func (f files) update(ctx context.Context, upload queue.Item, change func(*queue.File)) error {
	return f.db.Store.Write(ctx, func(tx *store.Tx) error {
		file, err := fileOf(tx.Snapshot, upload)
		if file == nil {
			return err
		}
		change(file)
		return tx.PutFile(upload.Job, *file)
	})
}
