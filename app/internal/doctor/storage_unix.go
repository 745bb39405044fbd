//go:build unix

package doctor

import "golang.org/x/sys/unix"

// roomToWrite is how many bytes this user may add to a folder.
func roomToWrite(folder string) (uint64, error) {
	if err := unix.Access(folder+"/.", unix.W_OK); err != nil { // the dot refuses a file
		return 0, err
	}
	var disk unix.Statfs_t
	err := unix.Statfs(folder, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}
