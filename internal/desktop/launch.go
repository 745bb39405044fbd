package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// ErrNoDisplay means that there is nowhere to open a window.
var ErrNoDisplay = errors.New("there is no display")

// HasDisplay reports whether this process was started on a desktop.
func HasDisplay() bool {
	return runtime.GOOS == "windows" || runtime.GOOS == "darwin" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// OpenWindow shows the window from a process of its own, which ends with ctx.
// A toolkit's loop is never idle, and its crash must not stop deliveries.
func (s Session) OpenWindow(ctx context.Context, at Place) error {
	if !HasDisplay() {
		return ErrNoDisplay
	}
	return s.launch(ctx, at.args()...)
}

// StartResident starts a resident that outlives this process.
func (s Session) StartResident() error { return s.launch(context.Background(), "--background") }

func (s Session) launch(ctx context.Context, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find Outbox's own program: %w", err)
	}
	child := exec.CommandContext(ctx, self, args...)
	child.Env, child.SysProcAttr = append(os.Environ(), "OUTBOX_HOME="+s.Dir.String()), detached()
	if err := child.Start(); err != nil {
		return fmt.Errorf("start Outbox's own program: %w", err)
	}
	go func() {
		if err := child.Wait(); err != nil && ctx.Err() == nil {
			s.Log.Warn("a child process failed", "args", args, "error", err)
		}
	}()
	return nil
}
