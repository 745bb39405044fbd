//go:build !linux && !darwin

package request

import "syscall"

// limitUnsent has no socket option to set on this system.
func limitUnsent(string, string, syscall.RawConn) error { return nil }
