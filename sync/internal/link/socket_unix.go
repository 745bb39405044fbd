//go:build unix

package link

import (
	"context"
	"net"
	"os"
	"path/filepath"

	"github.com/outbox/outbox/internal/home"
)

func socketPath(dir home.Dir) string { return filepath.Join(dir.Runtime(), "sender.sock") }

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

func connect(ctx context.Context, dir home.Dir) (net.Conn, error) {
	path := socketPath(dir)
	if elsewhere, err := os.ReadFile(pointerPath(dir)); err == nil {
		path = string(elsewhere)
	}
	if _, err := os.Lstat(path); err != nil {
		return nil, err // far cheaper than a dial that fails
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}
