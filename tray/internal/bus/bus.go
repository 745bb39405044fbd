//go:build !windows && !darwin

// Package bus connects to the desktop's session bus.
package bus

import (
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"
)

// Dial opens a connection that launches no bus where there is none. It is private,
// because systray takes any signal on the shared one for news of the panel.
func Dial() (*dbus.Conn, error) {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		if err = conn.Auth(nil); err == nil {
			err = conn.Hello()
		}
		if err == nil {
			return conn, nil
		}
		err = errors.Join(err, conn.Close())
	}
	return nil, fmt.Errorf("there is no session bus (%w)", err)
}
