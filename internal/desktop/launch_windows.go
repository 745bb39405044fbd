package desktop

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a child from ending with its parent's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}
