package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// ReplaceFile writes a private file in one step, so that no reader sees half of it. It does not sync.
func ReplaceFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// WatchRuntime calls look at once, and whenever a file in [Dir.Runtime] may have changed, until ctx ends.
func (d Dir) WatchRuntime(ctx context.Context, look func()) {
	var touched <-chan fsnotify.Event
	var overflowed <-chan error
	var tick <-chan time.Time
	files, err := fsnotify.NewWatcher()
	if err == nil {
		defer files.Close()
		touched, overflowed, err = files.Events, files.Errors, files.Add(d.Runtime())
	}
	if err != nil { // editors often use up all of a user's inotify watches
		tick = time.Tick(time.Second)
	}
	for ctx.Err() == nil {
		look()
		select {
		case <-touched:
		case <-overflowed: //nolint:errcheck // lost events are a reason to look too
		case <-tick:
		case <-ctx.Done():
		}
	}
}
