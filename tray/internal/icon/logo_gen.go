//go:build ignore

// This program writes the logo to the file that it is given.
package main

import (
	"log"
	"os"

	"github.com/outbox/outbox/tray/internal/icon"
)

func main() {
	if err := os.WriteFile(os.Args[1], icon.PNG(icon.Logo(512)), 0o644); err != nil {
		log.Fatal(err)
	}
}
