//go:build unix

package home

import "golang.org/x/sys/unix"

// DiskRoom is how many bytes this user may add to a folder, and how many its disk has in all.
func DiskRoom(folder string) (free, total uint64, _ error) {
	if err := unix.Access(folder+"/.", unix.W_OK); err != nil { // the dot refuses a file
		return 0, 0, err
	}
	var disk unix.Statfs_t
	err := unix.Statfs(folder, &disk)
	return disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize), err
}
