package request

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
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

// Open implements [Body]. A body that is no longer what was stored fails before its last bytes are given out,
// so that no server gets a whole request with it.
func (b Stored) Open(offset int64) (io.ReadCloser, error) {
	if int64(len(b.Inline)) == b.Size {
		sum := sha256.Sum256(b.Inline)
		if b.Size > 0 && !bytes.Equal(sum[:], b.Sum) {
			return nil, errDamagedBody
		}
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
	checked := &checkedReader{from: file, left: b.Size, hash: sha256.New(), want: b.Sum}
	if _, err := io.CopyN(io.Discard, checked, offset); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return readCloser{checked, file}, nil
}

// checkedReader reads a known number of bytes, and compares their sum before it returns the last of them.
type checkedReader struct {
	from io.Reader
	left int64
	hash hash.Hash
	want []byte
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.from.Read(p[:min(int64(len(p)), r.left)])
	r.hash.Write(p[:n])
	r.left -= int64(n)
	switch {
	case r.left == 0 && !bytes.Equal(r.hash.Sum(nil), r.want), r.left > 0 && errors.Is(err, io.EOF):
		return 0, errDamagedBody
	case err != nil && !errors.Is(err, io.EOF):
		return n, fmt.Errorf("its stored body is unreadable: %w", err)
	}
	return n, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}
