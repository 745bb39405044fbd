//go:build !linux

package store

import (
	"io/fs"
	"os"
)

// identity tells a file from another that has taken its name.
type identity struct{ info fs.FileInfo }

func identify(path string) (identity, error) {
	info, err := os.Stat(path)
	return identity{info}, err
}

func (id identity) is(other identity) bool { return os.SameFile(id.info, other.info) }
