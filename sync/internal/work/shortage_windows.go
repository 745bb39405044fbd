package work

import (
	"math"
	"syscall"

	"golang.org/x/sys/windows"
)

var shortages = []error{
	windows.WSAEMFILE, windows.WSAENOBUFS, windows.ERROR_TOO_MANY_OPEN_FILES, windows.ERROR_NOT_ENOUGH_MEMORY,
	windows.ERROR_NO_SYSTEM_RESOURCES, windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, syscall.ENOSPC,
}

func descriptorLimit() int64 { return math.MaxInt32 }
