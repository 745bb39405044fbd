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
	"strings"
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

func (f files) byKey(ctx context.Context, job string) (map[string]queue.File, error) {
	list, err := records.Read(ctx, f.db, func(r *records.Reader) ([]queue.File, error) { return r.Files(job) })
	byKey := make(map[string]queue.File, len(list))
	for _, file := range list {
		byKey[file.URL] = file
	}
	return byKey, err
}

func (f files) hasUploads(ctx context.Context, job string) (bool, error) {
	return records.Read(ctx, f.db, func(r *records.Reader) (bool, error) { return r.HasUploads(job) })
}

// restamp records the new stamp of a file whose content is as it was.
func (f files) restamp(ctx context.Context, job string, c change) error {
	return f.db.Store.Write(ctx, func(tx *store.Tx) error {
		file, err := tx.File(job, c.known.URL)
		if file == nil || file.Size != c.Size {
			return err
		}
		file.Stamp, file.Gone = c.Stamp, false
		return tx.PutFile(job, *file)
	})
}

func (f files) markGone(ctx context.Context, job string, urls []string) error {
	if len(urls) == 0 {
		return nil
	}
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
func (f files) queueCopy(ctx context.Context, run queue.Item, c change, content io.Reader) (isNew bool, err error) {
	spool := f.db.Store.Spool()
	defer spool.Close()
	body, err := spool.Add(ctx, content)
	if err != nil {
		return false, err
	}
	err = f.db.Change(ctx, func(tx *store.Tx, now time.Time) error {
		job, jobErr := mutate.FindJob(tx.Snapshot, run.Job)
		known, fileErr := tx.File(run.Job, fileKey(c.url))
		if err := cmp.Or(jobErr, fileErr, tx.CheckClaim(run)); err != nil {
			return err
		}
		file := queue.File{URL: fileKey(c.url)}
		isNew = known == nil || known.Size != body.Size || !bytes.Equal(known.Sum, body.Sum)
		if known != nil && (!isNew || !known.Gone) {
			file = *known
		}
		file.Stamp, file.Sum, file.Gone = c.Stamp, body.Sum, false
		if isNew {
			if err := queueUpload(tx, *job, &file, c, body, now); err != nil {
				return err
			}
		}
		return tx.PutFile(job.Name, file)
	})
	return isNew && err == nil, err
}

func queueUpload(tx *store.Tx, job task.Job, file *queue.File, c change, body queue.Body, now time.Time) error {
	r := mutate.Request{Stored: body, Job: job.Name, Conditions: job.Conditions}
	r.Method, r.URL, r.Label = http.MethodPut, job.Action.(*task.Folder).To, text.Shorten(c.Relative, 250)
	contentType := cmp.Or(mime.TypeByExtension(path.Ext(c.Relative)), "application/octet-stream")
	r.Header = http.Header{"Content-Type": {contentType}, queue.GuardHeader: {"*"}}
	var err error
	if r.Origin, err = r.Normalize(now); err != nil { // which turns the credentials in the job's URL into a header
		return err
	}
	r.URL, r.File = c.url, fileInfo(job.Action.(*task.Folder).To, c.Relative, time.Unix(0, c.ModTime))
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

func fileInfo(to, relative string, modified time.Time) *queue.FileInfo {
	appended := escapePath(relative)
	if !strings.HasSuffix(fileKey(to), "/") {
		appended = "/" + appended
	}
	return &queue.FileInfo{Name: queue.Bytes(relative), ModTime: modified, Appended: appended}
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

// recordAttempt notes that an upload is about to be sent, and what the server has from its file just now.
func (f files) recordAttempt(ctx context.Context, upload queue.Item, sum []byte, current queue.Version) error {
	return f.db.Store.Write(ctx, func(tx *store.Tx) error {
		file, err := fileOf(tx.Snapshot, upload)
		if file == nil {
			return err
		}
		file.Attempted, file.Sent = sum, current
		return tx.PutFile(upload.Job, *file)
	})
}

// recordSuccess notes the version that an upload has left on the server, and that its job has succeeded.
func (f files) recordSuccess(ctx context.Context, upload queue.Item, sent queue.Version) error {
	return f.db.Store.Write(ctx, func(tx *store.Tx) error {
		file, fileErr := fileOf(tx.Snapshot, upload)
		job, jobErr := tx.Job(upload.Job)
		if file != nil {
			file.Attempted, file.Sent = nil, sent
			fileErr = tx.PutFile(upload.Job, *file)
		}
		if job != nil && job.Kind() == queue.KindFolder {
			job.LastSuccess = f.db.Now()
			job.ExpectSuccess(job.LastSuccess)
			jobErr = cmp.Or(tx.PutJob(*job), hastenScan(tx, job.Name, job.LastSuccess))
		}
		return cmp.Or(fileErr, jobErr)
	})
}

// hastenScan shortens the wait of a scan that lacks room, since a finished upload is about to free some.
func hastenScan(tx *store.Tx, job string, now time.Time) error {
	scan, err := tx.Run(job)
	soon := now.Add(time.Second)
	if scan == nil || scan.State != queue.Pending || !scan.NextAt.After(soon) {
		return err
	}
	scan.DelayUntil(soon, scan.Reason)
	return tx.Update(*scan)
}
