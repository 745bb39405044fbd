package link

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outbox/outbox/internal/home"
)

func TestTheLastOfManyChangesIsAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, err := home.At(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if err := os.MkdirAll(filepath.Dir(markerPath(dir)), 0o700); err != nil {
			t.Fatal(err)
		}
		a := Announcer{Dir: dir}
		change := func() { a.Announce()() }
		for _, step := range []struct {
			name    string
			do      func()
			touches bool
		}{
			{"the first change", change, true},
			{"one right after it", change, false},
			{"a moment later", func() { time.Sleep(updateEvery); synctest.Wait() }, true},
			{"another change", change, false},
			{"the flush", a.Flush, true},
			{"a flush with nothing pending", a.Flush, false},
		} {
			if err := os.RemoveAll(markerPath(dir)); err != nil {
				t.Fatal(err)
			}
			step.do()
			if _, err := os.Stat(markerPath(dir)); (err == nil) != step.touches {
				t.Errorf("%s: touched is %v", step.name, !step.touches)
			}
		}
	})
}
