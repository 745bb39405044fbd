package store

import "golang.org/x/sys/unix"

// identity tells a file from another that has taken its name.
type identity uint64

// identify does not ask for the file's times. Once they have been read, Linux
// must store new ones with the next write, which makes a commit a tenth slower.
func identify(path string) (identity, error) {
	var brief unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO, &brief) == nil {
		return identity(brief.Ino), nil
	}
	var full unix.Stat_t // statx came with Linux 4.11
	err := unix.Stat(path, &full)
	return identity(full.Ino), err
}

func (id identity) is(other identity) bool { return id == other }
