package home

import "golang.org/x/sys/windows"

// DiskRoom is how many bytes this user may add to a folder, and how many its disk has in all.
func DiskRoom(folder string) (free, total uint64, err error) {
	name, err := windows.UTF16PtrFromString(folder + `\`)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, &total, nil)
	}
	return free, total, err
}
