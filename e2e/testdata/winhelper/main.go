//go:build windows

// Winhelper does on Windows what a test needs done there.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/windows"
)

func main() {
	switch verb, path := os.Args[1], os.Args[2]; verb {
	case "spawn": // a grandchild of Outbox
		self, _ := os.Executable()
		log.Fatal(exec.Command(self, "beat", path).Run())
	case "beat": // appends to a file for two minutes
		file, _ := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		for range 2400 {
			fmt.Fprint(file, ".")
			time.Sleep(50 * time.Millisecond)
		}
	case "hold": // keeps a file to itself until the file "go" exists
		name, _ := windows.UTF16PtrFromString(path)
		if _, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, 0, 0); err != nil {
			log.Fatal(err)
		}
		fmt.Println("held")
		for _, err := os.Stat("go"); err != nil; _, err = os.Stat("go") {
			time.Sleep(50 * time.Millisecond)
		}
	case "rename":
		if err := os.Rename(path, os.Args[3]); err != nil {
			log.Fatal(err)
		}
	}
}
