package folder

import (
	"io/fs"
	"syscall"
)

// birth tells a file from another that later takes its name.
func birth(_ string, info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Birthtimespec.Nano()
}
