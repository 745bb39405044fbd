//go:build windows || darwin

package popup

import (
	"hash/crc32"

	"github.com/outbox/outbox/internal/notice"
)

// handleOf names a notice by what it is about, for a system that gives it no number.
// A click on one that is left from an earlier run then acts on the same work, or on none.
func handleOf(n notice.Notice) handle {
	return handle(crc32.ChecksumIEEE([]byte(string(n.Subject.Topic)+"/"+n.Subject.Name)) | 1)
}
