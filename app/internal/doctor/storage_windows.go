package doctor

import "golang.org/x/sys/windows"

// roomToWrite is how many bytes this user may add to a folder.
func roomToWrite(folder string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(folder + `\`)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
