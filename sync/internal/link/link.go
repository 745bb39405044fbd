// Package link connects the processes of one outbox, so that none has to poll.
//
// The sender listens on a private socket, or on Windows a named pipe.
// A client writes one line that says
// what it wants, and reads the sender's state as JSON, once or after each change.
// While nobody sends, changes are announced by touching a file.
package link

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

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

// pointerPath is a file that names the socket when that is not in the data folder.
func pointerPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "sender.path") }

func markerPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "changed") }

// connection leads to the sender, and closes when its context ends.
type connection struct {
	net.Conn
	release func() bool
}

// dial connects to the sender. It returns nil if there is none.
func dial(ctx context.Context, dir home.Dir, want verb) *connection {
	conn, err := connect(ctx, dir)
	if err != nil {
		return nil
	}
	_ = conn.SetWriteDeadline(time.Now().Add(answerTimeout)) // a write to a pipe waits for its reader
	_, _ = fmt.Fprintln(conn, want)                          // a sender that has just gone shows in the first read
	return &connection{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

func (c *connection) close() {
	c.release()
	_ = c.Close()
}

// touch tells the watchers that wait for a sender to look again. It needs no room on the disk.
// The file stays, since kqueue would miss one that is made and removed at once.
func touch(dir home.Dir) {
	now := time.Now()
	_ = os.WriteFile(markerPath(dir), nil, 0o600)
	_ = os.Chtimes(markerPath(dir), now, now) // not every system reports the emptying of an empty file
}
