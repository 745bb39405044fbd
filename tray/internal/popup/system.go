// Package popup shows the notices on the desktop, and takes each back when its cause has gone.
package popup

import (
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
