package request

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/outbox/outbox/internal/queue"
)

// Body is a request's body. It is opened afresh for each time that it is sent.
type Body interface {
	Len() int64
	// Open reads the body from an offset to its end.
	Open(offset int64) (io.ReadCloser, error)
}

// Bytes is a body in memory.
type Bytes []byte

// Len implements [Body].
func (b Bytes) Len() int64 { return int64(len(b)) }

// Open implements [Body].
func (b Bytes) Open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(b[offset:])), nil
}

// Stored is an item's body, in the database or in a file.
type Stored queue.Body

var errDamagedBody = errors.New("its stored body is missing or damaged")

// Len implements [Body].
func (b Stored) Len() int64 { return b.Size }

// Open implements [Body].
func (b Stored) Open(offset int64) (io.ReadCloser, error) {
	if int64(len(b.Inline)) == b.Size {
		return Bytes(b.Inline).Open(offset)
	}
	info, err := os.Stat(b.File)
	if err != nil || info.Size() != b.Size {
		return nil, errDamagedBody
	}
	file, err := os.Open(b.File)
	if err != nil {
		return nil, fmt.Errorf("its stored body is unreadable: %w", err)
	}
	return readCloser{io.NewSectionReader(file, offset, b.Size-offset), file}, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}
