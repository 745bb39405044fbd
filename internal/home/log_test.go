package home

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"testing"
)

func TestWritersShareTheLogThroughARotation(t *testing.T) {
	dir, err := At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const writers, lines, width = 4, 750, 1023 // one and a half files
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for line := range lines {
				fmt.Fprintf(LogWriter{dir}, "%*d\n", width, line)
			}
		})
	}
	writing.Wait()
	older, _ := os.ReadFile(dir.Log() + ".1")
	newer, _ := os.ReadFile(dir.Log())
	kept := bytes.Count(older, []byte("\n")) + bytes.Count(newer, []byte("\n"))
	if kept != writers*lines || len(older) < maxLog {
		t.Errorf("%d of %d lines are kept, in files of %d and %d bytes", kept, writers*lines, len(older), len(newer))
	}
}
