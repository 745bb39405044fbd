package folder

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
)

// EditJob gives a job's unfinished uploads its new conditions, destination and credentials.
func (*Scanner) EditJob(tx *store.Tx, old task.Job, edited task.Task, now time.Time) (restart bool, err error) {
	if err := tx.SetConditions(old.Name, edited.Conditions); err != nil {
		return false, err
	}
	from, to := old.Action.(*task.Folder).To, edited.Action.(*task.Folder).To
	if from == to {
		return false, nil
	}
	return false, redirectUploads(tx, old.Name, from, to, now)
}

func redirectUploads(tx *store.Tx, job, from, to string, now time.Time) error {
	oldBase, oldErr := queue.ParseURL(from)
	newBase, newErr := queue.ParseURL(to)
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	oldRoot, newRoot := fileKey(fileURL(*oldBase, "")), fileKey(fileURL(*newBase, ""))
	redirect := func(d *queue.Draft) error {
		relative, err := url.PathUnescape(strings.TrimPrefix(fileKey(d.URL), oldRoot))
		d.URL = fileURL(*newBase, relative)
		d.Header.Del("Authorization")
		if newBase.User != nil {
			password, _ := newBase.User.Password()
			d.Header.Set("Authorization", queue.BasicAuth(newBase.User.Username()+":"+password))
		}
		if oldRoot != newRoot {
			d.Header.Set(queue.GuardHeader, "*")
		}
		return err
	}
	edit := mutate.Edit{Edit: queue.Edit{Given: []string{"Authorization"}, Change: redirect}}
	return mutate.Each(tx, queue.Selection{Filter: queue.Filter{Job: job}}, func(it queue.Item) error {
		if it.IsRun() || !strings.HasPrefix(it.URL, oldRoot) {
			return nil
		}
		return edit.Apply(tx, it.ID, now)
	})
}
