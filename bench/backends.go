package main

import (
	"fmt"
	"net/http/httptest"
	"syscall"
)

// deadBackends returns the URLs of n loopback ports that refuse connections.
// Each is bound and never listened on, so that no other program can take it before release.
func deadBackends(n int) (urls []string, release func(), err error) {
	var sockets []int
	release = func() {
		for _, socket := range sockets {
			_ = syscall.Close(socket)
		}
	}
	for range n {
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, release, err
		}
		sockets = append(sockets, socket)
		if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
			return nil, release, err
		}
		address, err := syscall.Getsockname(socket)
		if err != nil {
			return nil, release, err
		}
		urls = append(urls, fmt.Sprintf("http://127.0.0.1:%d", address.(*syscall.SockaddrInet4).Port))
	}
	return urls, release, nil
}

// liveBackends returns the URLs of n more ports of the server.
func (s *server) liveBackends(n int) (urls []string, release func()) {
	var ports []*httptest.Server
	for range n {
		port := httptest.NewServer(s.Config.Handler)
		ports, urls = append(ports, port), append(urls, port.URL)
	}
	return urls, func() {
		for _, port := range ports {
			port.Close()
		}
	}
}
