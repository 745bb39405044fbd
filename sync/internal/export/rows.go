package export

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"reflect"
	"unicode/utf8"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/store"
)

// pageBytes is about how much is read in one go. The database is let go before any of it is sent.
const pageBytes = 2 << 20

// rowCursor is how far a query has been sent. Rows may share a cursor value, and more
// may come with the latest one, so the rows of that value are counted and not yet passed.
type rowCursor struct {
	Passed sqlValue // every row up to this value has been sent
	Count  int      // and so many of those above it
	Sum    uint32   // whose checksum shows whether they are still the first
	First  uint32   // the checksum of the very first row
}

// sqlValue keeps a value's type through JSON.
type sqlValue struct {
	Integer *int64       `json:",omitempty"`
	Real    *float64     `json:",omitempty"`
	Text    *queue.Bytes `json:",omitempty"`
	Blob    *[]byte      `json:",omitempty"`
}

func newSQLValue(value store.Value) (v sqlValue) {
	switch value := value.(type) {
	case int64:
		v.Integer = &value
	case float64:
		v.Real = &value
	case string:
		v.Text = new(queue.Bytes(value))
	case []byte:
		v.Blob = &value
	}
	return v
}

func (v sqlValue) value() store.Value {
	switch {
	case v.Integer != nil:
		return *v.Integer
	case v.Real != nil:
		return *v.Real
	case v.Text != nil:
		return string(*v.Text)
	case v.Blob != nil:
		return *v.Blob
	}
	return nil
}

// rows reads the rows of a query as JSON objects.
func rows(ctx context.Context, e task.Export, at rowCursor) iter.Seq2[record[rowCursor], error] {
	return func(yield func(record[rowCursor], error) bool) {
		err := checkFile(e)
		var source *store.Source
		if err == nil {
			source, err = store.OpenSource(ctx, string(e.From), e.Query, e.Cursor)
		}
		if err != nil {
			yield(record[rowCursor]{}, err)
			return
		}
		defer source.Close()
		for more := true; more && err == nil; {
			var page []record[rowCursor]
			page, more, err = readPage(ctx, source, at)
			for _, rec := range page {
				if at = rec.after; !yield(rec, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(record[rowCursor]{}, err)
		}
	}
}

// readPage reads what follows a cursor. With an error, it also returns the rows before it.
func readPage(ctx context.Context, source *store.Source, from rowCursor) (page []record[rowCursor], more bool, err error) {
	at, size, caughtUp := rowCursor{Passed: from.Passed, First: from.First}, 0, from.Count == 0
	var latest store.Value
	for row, err := range source.Rows(ctx, from.Passed.value()) {
		var object []byte
		if err == nil {
			object, err = encodeRow(source, row)
		}
		if err != nil {
			return page, false, err
		}
		if at.Count > 0 && !reflect.DeepEqual(row[source.Cursor], latest) {
			if !caughtUp {
				break
			}
			at = rowCursor{Passed: newSQLValue(latest), First: at.First}
		}
		latest, at.Count, at.Sum = row[source.Cursor], at.Count+1, crc32.Update(at.Sum, crc32.IEEETable, object)
		if at.First == 0 {
			at.First = crc32.ChecksumIEEE(object)
		}
		if !caughtUp {
			caughtUp = at.Count == from.Count && at.Sum == from.Sum
			continue
		}
		page = append(page, record[rowCursor]{object, at})
		if size += len(object) + 100; size > pageBytes {
			return page, true, nil
		}
	}
	if caughtUp {
		return page, false, nil
	}
	// The counted rows have changed, so none of them can be skipped.
	if replaced, err := isReplaced(ctx, source, from); err != nil {
		return nil, false, err
	} else if replaced {
		return readPage(ctx, source, rowCursor{})
	}
	return readPage(ctx, source, rowCursor{Passed: from.Passed, First: from.First})
}

// isReplaced tells a table that was emptied or made anew from one whose latest rows were edited:
// it no longer reaches the cursor, or it starts with another row as well.
func isReplaced(ctx context.Context, source *store.Source, at rowCursor) (bool, error) {
	if reaches, err := source.Reaches(ctx, at.Passed.value()); err != nil || !reaches {
		return true, err
	}
	for row, err := range source.Rows(ctx, nil) {
		if err != nil {
			return false, err
		}
		object, _ := encodeRow(source, row) // one that cannot be sent is not the one that was
		return crc32.ChecksumIEEE(object) != at.First, nil
	}
	return true, nil
}

func encodeRow(source *store.Source, row []store.Value) ([]byte, error) {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	refuse := func(why string) ([]byte, error) {
		return nil, fmt.Errorf("the row whose %s is %v %s", source.Columns[source.Cursor], row[source.Cursor], why)
	}
	for i, name := range source.Columns {
		object.WriteByte(',')
		_ = encoder.Encode(name)
		object.Bytes()[object.Len()-1] = ':' // in place of the encoder's line break
		if s, isText := row[i].(string); isText && !utf8.ValidString(s) || encoder.Encode(row[i]) != nil {
			return refuse("has a " + name + " that JSON cannot hold")
		}
		object.Truncate(object.Len() - 1)
	}
	if object.Len() > maxRecord {
		return refuse("is larger than the limit of 16 MiB")
	}
	object.Bytes()[0] = '{'
	return append(object.Bytes(), '}'), nil
}
