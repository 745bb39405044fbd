package export

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
)

// From the cursor of any record, just the records after it are read.
func FuzzLines(f *testing.F) {
	f.Add([]byte("\ufeff{\"a\":1}\r\n\r2\r[3]\n\"half"))
	f.Add([]byte("\xff\xfe1\x00\n\x002\x00\n\x00"))
	e := task.Export{From: queue.Bytes(filepath.Join(f.TempDir(), "source"))}
	read := func(from lineCursor) (values []string, cursors []lineCursor) {
		_ = eachLine(e, from, func(rec record[lineCursor]) bool { // a bad line ends every reading alike
			values, cursors = append(values, string(rec.json)), append(cursors, rec.after)
			return true
		})
		return values, cursors
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(string(e.From), content, 0o600); err != nil {
			t.Fatal(err)
		}
		all, cursors := read(lineCursor{})
		for i, cursor := range cursors {
			if rest, _ := read(cursor); !json.Valid([]byte(all[i])) || !slices.Equal(rest, all[i+1:]) {
				t.Fatalf("after record %d of %q come %q", i, all, rest)
			}
		}
	})
}
