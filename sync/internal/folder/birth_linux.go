package folder

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// birth tells a file from another that later takes its name: when it was made or, where that is not kept, its inode.
func birth(path string, _ fs.FileInfo) int64 {
	var stat unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_INO, &stat)
	if stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return int64(stat.Ino)
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
