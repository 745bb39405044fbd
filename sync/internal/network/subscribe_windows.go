package network

import (
	"errors"

	"golang.org/x/sys/windows"
)

// subscribe calls event whenever an interface or an address changes.
func subscribe(event func()) (stop func(), err error) {
	callback := windows.NewCallback(func(_, _, _ uintptr) uintptr { event(); return 0 })
	var links, addresses windows.Handle
	if err := windows.NotifyIpInterfaceChange(windows.AF_UNSPEC, callback, nil, false, &links); err != nil {
		return nil, err
	}
	if err := windows.NotifyUnicastIpAddressChange(windows.AF_UNSPEC, callback, nil, false, &addresses); err != nil {
		return nil, errors.Join(err, windows.CancelMibChangeNotify2(links))
	}
	return func() {
		_ = windows.CancelMibChangeNotify2(links)
		_ = windows.CancelMibChangeNotify2(addresses)
	}, nil
}
