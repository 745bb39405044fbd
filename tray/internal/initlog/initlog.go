// Package hush silences the standard logger while Fyne's packages initialise.
// Under LANG=C.UTF-8 they print three lines, in every command, before main begins.
//
// Go initialises packages in the order of their paths, as far as their imports
// allow. This one needs only log, and Fyne waits for text/template, which sorts later.
package hush

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// End gives the standard logger its voice back.
func End() { log.SetOutput(os.Stderr) }
