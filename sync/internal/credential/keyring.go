package credential

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"
)

const service = "Outbox"

// Store puts a token in the system keyring.
func Store(ctx context.Context, account, token string) error {
	_, err := useKeyring(ctx, func() (string, error) { return "", keyring.Set(service, account, token) })
	return err
}

// Forget takes a token out of the keyring, if it can.
func Forget(ctx context.Context, account string) {
	if account != "" {
		_, _ = useKeyring(ctx, func() (string, error) { return "", keyring.Delete(service, account) })
	}
}

func fromKeyring(ctx context.Context, account string) (string, error) {
	token, err := useKeyring(ctx, func() (string, error) { return keyring.Get(service, account) })
	if err != nil {
		return "", fmt.Errorf("the keyring gave no token (%w)", err)
	}
	return token, nil
}

// useKeyring stops waiting in the end: a locked keyring asks the user, who may not be there.
func useKeyring(ctx context.Context, use func() (string, error)) (string, error) {
	if runtime.GOOS == "linux" {
		// With no session bus, the library would launch one and leave it running.
		bus, err := dbus.SessionBusPrivateNoAutoStartup()
		if err != nil {
			return "", errors.New("there is no desktop session")
		}
		_ = bus.Close()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("it stayed locked"))
	defer cancel()
	type result struct {
		token string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		token, err := use()
		done <- result{token, err}
	}()
	select {
	case r := <-done:
		return r.token, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
