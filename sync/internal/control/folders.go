package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/engine"
	"github.com/outbox/outbox/sync/internal/folder"
)

// folderRecords is the outbox as folder jobs use it.
type folderRecords struct{ *Control }

func (c folderRecords) Files(ctx context.Context, job string) ([]queue.File, error) {
	return read(ctx, c.Control, func(r *reader) ([]queue.File, error) { return r.Files(job) })
}

func (c folderRecords) MarkGone(ctx context.Context, job string, urls []string) error {
	return c.db.Write(ctx, func(tx *store.Tx) error {
		for _, address := range urls {
			if err := tx.MarkGone(job, address); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c folderRecords) Look(ctx context.Context, name string) error {
	return c.changeJob(ctx, name, func(tx *store.Tx, job *queue.Job, now time.Time) (err error) {
		if !job.Disabled {
			_, err = engine.MakeDue(tx, job, now)
		}
		return err
	})
}

func (c folderRecords) Upload(ctx context.Context, run queue.Item, found folder.Found, content io.Reader) (isNew bool, err error) {
	spool := c.db.Spool()
	defer spool.Close()
	body, err := spool.Add(ctx, content)
	if err != nil {
		return false, err
	}
	err = c.changeJob(ctx, run.Job, func(tx *store.Tx, job *queue.Job, now time.Time) error {
		if err := tx.CheckClaim(run); err != nil {
			return err
		}
		known, err := tx.File(job.Name, folder.Key(found.URL))
		if err != nil {
			return err
		}
		file := queue.File{URL: folder.Key(found.URL), Size: found.Size, ModTime: found.ModTime.UnixNano(), Birth: found.Birth, Sum: body.Sum}
		isNew = known == nil || !bytes.Equal(known.Sum, file.Sum)
		if known != nil && (!isNew || found.Continues(*known)) {
			file.Owned, file.Attempted, file.FirstItem, file.LastItem = known.Owned, known.Attempted, known.FirstItem, known.LastItem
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

func queueUpload(tx *store.Tx, job queue.Job, file *queue.File, found folder.Found, body queue.Body, now time.Time) error {
	d := checkedDraft{body: body}
	d.Method, d.URL, d.Label = http.MethodPut, job.Folder.To, text.Shorten(found.Relative, 250)
	d.Header = http.Header{"Content-Type": {cmp.Or(mime.TypeByExtension(path.Ext(found.Relative)), "application/octet-stream")}}
	if !file.Owned {
		d.Header.Set(queue.GuardHeader, "*")
	}
	var err error
	if d.origin, err = d.Normalize(now); err != nil { // which turns the credentials in the job's URL into a header
		return err
	}
	d.URL = found.URL

	backend, err := tx.Backend(d.origin)
	if err != nil {
		return err
	}
	it := queue.Item{Lane: queue.Lane{Conditions: job.Conditions}, Job: job.Name, CreatedAt: now, AcceptedSeen: backend.Accepted}
	it.MakeDue(now)
	payload, err := d.apply(&it, now)
	if err != nil {
		return err
	}
	if err := tx.Insert(&it, payload); err != nil {
		return err
	}

	// An older version that the user has sent elsewhere is theirs to keep.
	if older, err := tx.Item(file.LastItem); err == nil && !older.State.Finished() && folder.Key(older.URL) == file.URL {
		if err := replace(tx, older, it.ID, now); err != nil {
			return err
		}
	} else if err != nil && !errors.Is(err, queue.ErrNoItem) {
		return err
	}
	file.FirstItem, file.LastItem = cmp.Or(file.FirstItem, it.ID), it.ID
	return tx.CheckOutage(it.Origin, now, false)
}

// fileOf finds the file of which an upload is a version, or nil if another has taken its name.
func fileOf(s store.Snapshot, upload queue.Item) (*queue.File, error) {
	file, err := s.File(upload.Job, folder.Key(upload.URL))
	if file == nil || upload.ID < file.FirstItem || upload.ID > file.LastItem {
		return nil, err
	}
	return file, nil
}

func (c folderRecords) File(ctx context.Context, upload queue.Item) (queue.File, error) {
	file, err := read(ctx, c.Control, func(r *reader) (*queue.File, error) { return fileOf(r.Snapshot, upload) })
	if file == nil {
		return queue.File{}, err
	}
	return *file, nil
}

func (c folderRecords) UpdateFile(ctx context.Context, upload queue.Item, change func(*queue.File)) error {
	return c.db.Write(ctx, func(tx *store.Tx) error {
		file, err := fileOf(tx.Snapshot, upload)
		if file == nil {
			return err
		}
		change(file)
		return tx.PutFile(upload.Job, *file)
	})
}

// redirectUploads points a folder job's unfinished uploads at its new destination, with its new credentials.
func redirectUploads(tx *store.Tx, job, from, to string, now time.Time) error {
	oldBase, oldErr := queue.ParseURL(from)
	newBase, newErr := queue.ParseURL(to)
	if err := errors.Join(oldErr, newErr); err != nil || from == to {
		return err
	}
	oldRoot, newRoot := folder.Key(folder.FileURL(*oldBase, "")), folder.Key(folder.FileURL(*newBase, ""))
	edit := queue.Edit{Given: []string{"Authorization"}, Change: func(d *queue.Draft) error {
		relative, err := url.PathUnescape(strings.TrimPrefix(folder.Key(d.URL), oldRoot))
		d.URL = folder.FileURL(*newBase, relative)
		if d.Header.Del("Authorization"); newBase.User != nil {
			password, _ := newBase.User.Password()
			d.Header.Set("Authorization", queue.BasicAuth(newBase.User.Username()+":"+password))
		}
		if oldRoot != newRoot {
			d.Header.Set(queue.GuardHeader, "*")
		}
		return err
	}}
	return eachItem(tx, queue.Selection{Filter: queue.Filter{Job: job}}, func(it queue.Item) error {
		if it.Kind != queue.KindRequest || !strings.HasPrefix(it.URL, oldRoot) {
			return nil
		}
		return editOne(tx, it.ID, itemEdit{Edit: edit}, now)
	})
}
