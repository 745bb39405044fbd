//go:build unix

package desktop

import "syscall"

// detached keeps a child from ending with its parent's terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
