// Package popup shows the notices on the desktop, and takes each back when its cause has gone.
package popup

import (
	"hash/crc32"

	"github.com/outbox/outbox/internal/notice"
)

// system is the desktop's notification service.
type system interface {
	// show puts a notice up or, if replaces is not zero, updates that one in place.
	show(n notice.Notice, replaces handle) (handle, error)
	withdraw(handle)
	close()
}

// handle is a system's name for a notice that is up.
type handle uint32

// handleOf names a notice by what it is about, for a system that gives it no number.
// A click on one that is left from an earlier run then acts on the same work, or on none.
func handleOf(n notice.Notice) handle {
	return handle(crc32.ChecksumIEEE([]byte(string(n.Subject.Topic)+"/"+n.Subject.Name)) | 1)
}

// event is something that happened to a notice, or to the service.
type event struct {
	kind   eventKind
	handle handle
}

type eventKind int

const (
	retryClicked eventKind = iota
	detailsClicked
	dismissed
	serviceStopped // its notices went with it
	serviceStarted
)

// menuHint is added to a notice that cannot have buttons.
const menuHint = " Retry and Details are in Outbox's menu."
