// Outbox stores HTTP requests and gets them delivered through outages, sleep and crashes.
package main

import (
	_ "embed"
	"os"

	"github.com/outbox/outbox/app"
)

//go:embed FyneApp.toml
var manifest string

func main() { os.Exit(app.Main(manifest, os.Args[1:])) }
