package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/task"
)

// maxRecord bounds one record, and ends a chunk early so that memory stays bounded.
const maxRecord = 16 << 20

// cursor is how far a source has been read. It is stored as JSON.
type cursor interface {
	// read emits the records that follow. The cursor is just after each record while that is emitted.
	read(ctx context.Context, out *output) error
}

// place is a point in a source from which reading can start again.
type place struct {
	Cursor   json.RawMessage `json:",omitempty"`
	Warnings []string        `json:",omitempty"` // what may have been lost up to here, until the user is told
}

// output gathers a source's records into chunks.
type output struct {
	export *task.Export
	now    time.Time
	// limit gives the number of records in a full chunk.
	limit func() int
	// deliver takes a chunk, which begins at start.
	deliver func(records [][]byte) error

	start    place // just before the records that have not been delivered
	cursor   cursor
	warnings []string
	records  [][]byte
	size     int
	refused  error // what deliver last returned
}

// drain delivers all that follows start. If the source has a fault, it delivers the records before that.
func (out *output) drain(ctx context.Context) error {
	out.cursor = new(fileCursor)
	if out.export.Query != "" {
		out.cursor = new(rowCursor)
	}
	if out.start.Cursor != nil && json.Unmarshal(out.start.Cursor, out.cursor) != nil {
		return errDamagedCursor
	}
	out.warnings = slices.Clone(out.start.Warnings)

	fault := out.cursor.read(ctx, out)
	if out.refused != nil {
		return out.refused
	}
	return cmp.Or(out.flush(), fault)
}

// emit adds a record, which is one JSON value.
func (out *output) emit(record []byte) error {
	out.records = append(out.records, bytes.Clone(record))
	out.size += len(record)
	if len(out.records) < out.limit() && out.size < maxRecord {
		return nil
	}
	return out.flush()
}

func (out *output) flush() error {
	if len(out.records) > 0 {
		out.refused = out.deliver(out.records)
	}
	if out.refused != nil {
		return out.refused
	}
	out.records, out.size = nil, 0
	return out.keepCursor()
}

// keepCursor makes what the cursor has learnt part of the next checkpoint, unless that would pass unsent records.
func (out *output) keepCursor() error {
	if len(out.records) > 0 {
		return nil
	}
	stored, err := json.Marshal(out.cursor)
	if err != nil {
		return fmt.Errorf("its cursor cannot be stored: %w", err)
	}
	out.start = place{stored, slices.Clone(out.warnings)}
	return nil
}

// warn notes that records may have been lost.
func (out *output) warn(warning string) {
	if !slices.Contains(out.warnings, warning) {
		out.warnings = append(out.warnings, warning)
	}
}

// accepts reports whether the export's format can hold a record.
func (out *output) accepts(record []byte) bool {
	return out.export.Format != task.FormatCSV || record[0] == '{'
}
