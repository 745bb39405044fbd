package store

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

var errDamagedBody = errors.New("its stored body is missing or damaged")

// OpenBody reads a stored body. One that is no longer what was stored fails before its last bytes are given out,
// so that no server gets a whole request with it.
func OpenBody(b queue.Body) (io.ReadCloser, error) {
	if int64(len(b.Inline)) == b.Size {
		sum := sha256.Sum256(b.Inline)
		if b.Size > 0 && !bytes.Equal(sum[:], b.Sum) {
			return nil, errDamagedBody
		}
		return io.NopCloser(bytes.NewReader(b.Inline)), nil
	}
	info, err := os.Stat(b.File)
	if err != nil || info.Size() != b.Size {
		return nil, errDamagedBody
	}
	file, err := os.Open(b.File)
	if err != nil {
		return nil, fmt.Errorf("its stored body is unreadable: %w", err)
	}
	return &checkedReader{from: file, left: b.Size, hash: sha256.New(), want: b.Sum}, nil
}

// checkedReader reads a known number of bytes, and compares their sum before it returns the last of them.
type checkedReader struct {
	from io.ReadCloser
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

func (r *checkedReader) Close() error { return r.from.Close() }
