// Package link connects the processes of one outbox, so that none has to poll.
//
// The sender listens on a private socket. A client writes one line that says
// what it wants, and reads the sender's state as JSON, once or after each change.
// While nobody sends, changes are announced by touching a file.
package link

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/outbox/outbox/internal/home"
)

type verb string

const (
	verbAsk    verb = "ask"    // the state, once
	verbWatch  verb = "watch"  // the state after each change
	verbChange verb = "change" // the records will have changed when this connection closes
	verbIdle   verb = "idle"   // the state, once all that is due has been tried
	verbQuit   verb = "quit"
)

func socketPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "sender.sock") }

// pointerPath is a file that names the socket when that cannot be at socketPath.
func pointerPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "sender.path") }

func markerPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "changed") }

// listen binds the socket. The caller holds the sender's lock, so what is there is left from a crash.
func listen(ctx context.Context, dir home.Dir) (listener net.Listener, cleanUp func(), err error) {
	var config net.ListenConfig
	_ = os.Remove(socketPath(dir))
	_ = os.Remove(pointerPath(dir))
	if listener, err = config.Listen(ctx, "unix", socketPath(dir)); err == nil {
		return listener, func() {}, nil
	}

	// A socket's path holds about 100 bytes, and some file systems hold no sockets.
	folder, err := os.MkdirTemp(os.Getenv("XDG_RUNTIME_DIR"), "outbox-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.Remove(pointerPath(dir)); _ = os.RemoveAll(folder) }
	elsewhere := filepath.Join(folder, "sender.sock")
	if err = os.WriteFile(pointerPath(dir), []byte(elsewhere), 0o600); err == nil {
		listener, err = config.Listen(ctx, "unix", elsewhere)
	}
	if err != nil {
		cleanUp()
	}
	return listener, cleanUp, err
}

// connection leads to the sender, and closes when its context ends.
type connection struct {
	net.Conn
	release func() bool
}

// dial connects to the sender. It returns nil if there is none.
func dial(ctx context.Context, dir home.Dir, want verb) *connection {
	path := socketPath(dir)
	if elsewhere, err := os.ReadFile(pointerPath(dir)); err == nil {
		path = string(elsewhere)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil // far cheaper than a dial that fails
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil
	}
	_, _ = fmt.Fprintln(conn, want) // a sender that has just gone shows in the first read
	return &connection{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

func (c *connection) close() {
	c.release()
	_ = c.Close()
}

// touch tells the watchers that wait for a sender to look again. It needs no room on the disk.
func touch(dir home.Dir) {
	_ = os.WriteFile(markerPath(dir), nil, 0o600)
	_ = os.Remove(markerPath(dir))
}
