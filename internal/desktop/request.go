package desktop

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/outbox/outbox/internal/home"
)

// Request asks whoever holds [home.WindowLock], now or next, to come to the front and show a place.
func Request(dir home.Dir, at Place) error {
	file, err := os.CreateTemp(dir.Runtime(), "window-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(at), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), dir.WindowRequest())
}

// TakeRequests calls show for each [Request] until ctx ends.
func TakeRequests(ctx context.Context, dir home.Dir, show func(Place)) {
	var touched <-chan fsnotify.Event
	var overflowed <-chan error
	files, err := fsnotify.NewWatcher()
	if err == nil {
		defer files.Close()
		touched, overflowed, err = files.Events, files.Errors, files.Add(dir.Runtime())
	}
	var tick <-chan time.Time
	if err != nil { // the folder cannot be watched, so it is polled
		tick = time.Tick(time.Second)
	}
	for ctx.Err() == nil {
		if at, ok := takeRequest(dir); ok {
			show(at)
		}
		select {
		case <-touched:
		case <-overflowed: //nolint:errcheck // lost events are a reason to look too
		case <-tick:
		case <-ctx.Done():
		}
	}
}

// takeRequest moves the file before it reads it, so that it cannot remove a newer one unread.
func takeRequest(dir home.Dir) (at Place, ok bool) {
	taken := dir.WindowRequest() + ".taken"
	if os.Rename(dir.WindowRequest(), taken) != nil {
		return at, false
	}
	defer os.Remove(taken)
	content, err := os.ReadFile(taken)
	ok = err == nil && json.Unmarshal(content, &at) == nil
	return at, ok
}
