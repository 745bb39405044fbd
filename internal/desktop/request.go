package desktop

import (
	"context"
	"encoding/json"
	"os"

	"github.com/outbox/outbox/internal/home"
)

// Request asks whoever holds [home.WindowLock], now or next, to come to the front and show a place.
func Request(dir home.Dir, at Place) error {
	content, err := json.Marshal(at)
	if err != nil {
		return err
	}
	return home.ReplaceFile(dir.WindowRequest(), content)
}

// TakeRequests calls show for each [Request] until ctx ends.
func TakeRequests(ctx context.Context, dir home.Dir, show func(Place)) {
	dir.WatchRuntime(ctx, func() {
		if at, ok := takeRequest(dir); ok {
			show(at)
		}
	})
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
