package queue

import "errors"

// BulkID names a [Bulk]. It is random, so that its process can take its lock before it is recorded.
type BulkID int64

// BulkKind is what a [Bulk] does.
type BulkKind string

// The kinds of change that may be to very many items.
const (
	BulkImport BulkKind = "import"
	BulkEdit   BulkKind = "edit"
	BulkRetry  BulkKind = "retry"
	BulkCancel BulkKind = "cancel"
)

// Bulk is a change to more items than one short transaction can take, from when it begins until it is complete.
type Bulk struct {
	ID          BulkID
	Kind        BulkKind
	Accepted    bool // an import has been read and checked to its end, so all of it will be queued
	Restored    bool // it came from a backup, so what it has yet to queue may have been sent since
	Done, Total int  // items. The total of an import grows until it is accepted
}

// Unqueued counts the requests that are sure to be queued, and are not items yet.
func (b Bulk) Unqueued() int {
	if !b.Accepted {
		return 0
	}
	return b.Total - b.Done
}

// ErrPartlyDone is wrapped by the error of a [Bulk] that has changed something, or will.
var ErrPartlyDone = errors.New("it stopped partway")
