//go:build unix

package desktop

import "syscall"

// waysToDetach keep a child from ending with its parent's terminal or process group.
var waysToDetach = []*syscall.SysProcAttr{{Setsid: true}}
