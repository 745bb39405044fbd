package link

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/outbox/outbox/internal/home"
)

// listen opens a named pipe for this user alone. Its name is random, so no other user can take it first.
func listen(ctx context.Context, dir home.Dir) (listener net.Listener, cleanUp func(), err error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, nil, err
	}
	name := `\\.\pipe\outbox-` + rand.Text()
	listener, err = winio.ListenPipe(name,
		&winio.PipeConfig{SecurityDescriptor: "D:P(A;;GA;;;" + user.User.Sid.String() + ")"})
	if err != nil {
		return nil, nil, err
	}
	// Wine gives the first client the instance that only holds the name, and nobody would ever answer it.
	first, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if conn, err := winio.DialPipeContext(first, name); err == nil {
		_ = conn.Close()
	}
	if err := os.WriteFile(pointerPath(dir), []byte(name), 0o600); err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	return listener, func() { _ = os.Remove(pointerPath(dir)) }, nil
}

// connect bounds its wait, since a pipe whose owner is stuck stays busy.
func connect(ctx context.Context, dir home.Dir) (net.Conn, error) {
	name, err := os.ReadFile(pointerPath(dir))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return winio.DialPipeContext(ctx, string(name))
}
