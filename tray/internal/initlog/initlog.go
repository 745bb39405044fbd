// Package initlog silences the standard logger while Fyne's packages initialise.
// Under LANG=C.UTF-8 they print three lines, in every command, before main begins.
//
// Go initialises packages in the order of their paths, as far as their imports
// allow. This one needs only log, and Fyne waits for text/template, which sorts later.
package initlog

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// Restore has the standard logger write to stderr again.
func Restore() { log.SetOutput(os.Stderr) }
