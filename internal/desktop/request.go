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
	files, err := fsnotify.NewWatcher()
	if err == nil {
		defer files.Close()
		touched, _ = files.Events, files.Add(dir.Runtime())
	}
	// The tick is for a watch that has failed. Beside an open window, it costs nothing.
	for tick := time.Tick(time.Second); ctx.Err() == nil; {
		if at, ok := takeRequest(dir); ok {
			show(at)
		}
		select {
		case <-touched:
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
