package export

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"unicode/utf8"

	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

// lineCursor is how much of a file's text has been sent. The checksum shows whether it is still that text.
type lineCursor struct {
	Offset  int64
	Sum     uint32
	Breaks  int // the line breaks before Offset: LF, CR or CRLF
	AfterCR bool
}

func (c *lineCursor) Write(p []byte) (int, error) {
	c.Offset, c.Sum = c.Offset+int64(len(p)), crc32.Update(c.Sum, crc32.IEEETable, p)
	for _, b := range p {
		if b == '\r' || b == '\n' && !c.AfterCR {
			c.Breaks++
		}
		c.AfterCR = b == '\r'
	}
	return len(p), nil
}

var errHalfWritten = errors.New("the last line is not whole yet")

func checkFile(e task.Export) error {
	info, err := os.Stat(string(e.From))
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is missing, or is not a file", e.From)
	}
	return nil
}

// resume reads a file up to a cursor. One that was replaced or truncated is read from its start.
func resume(file *os.File, from lineCursor) (io.Reader, lineCursor, error) {
	var at lineCursor
	content := text.Decode(file)
	if _, err := io.Copy(&at, io.LimitReader(content, from.Offset)); err != nil || at == from {
		return content, at, err
	}
	_, err := file.Seek(0, io.SeekStart)
	return text.Decode(file), lineCursor{}, err
}

// lines reads the records of a JSON Lines file.
func lines(_ context.Context, e task.Export, from lineCursor) iter.Seq2[record[lineCursor], error] {
	return func(yield func(record[lineCursor], error) bool) {
		err := eachLine(e, from, func(rec record[lineCursor]) bool { return yield(rec, nil) })
		if err != nil {
			yield(record[lineCursor]{}, err)
		}
	}
}

func eachLine(e task.Export, from lineCursor, yield func(record[lineCursor]) bool) error {
	file, err := os.Open(string(e.From))
	if err != nil {
		return err
	}
	defer file.Close()
	content, at, err := resume(file, from)
	if err != nil {
		return err
	}

	scanner := bufio.NewScanner(content)
	scanner.Buffer(nil, maxRecord+1)
	scanner.Split(linesWithBreaks())
	for scanner.Scan() {
		line, number := scanner.Bytes(), at.Breaks+1
		_, _ = at.Write(line)
		value := bytes.TrimPrefix(bytes.TrimSpace(line), []byte("\ufeff")) // files that were joined each bring a BOM
		valid := json.Valid(value) && utf8.Valid(value)
		switch {
		case len(value) == 0:
		// A last line with no break may be half written, unless its own end shows that it is whole.
		case !bytes.ContainsAny(line[len(line)-1:], "\r\n") && (!valid || !bytes.ContainsAny(value[len(value)-1:], `}]"`)):
			return cmp.Or(scanner.Err(), errHalfWritten)
		case !valid:
			return fmt.Errorf("line %d of %s is not valid JSON", number, e.From)
		case !yield(record[lineCursor]{value, at}):
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d of %s is longer than the limit of 16 MiB", at.Breaks+1, e.From)
	}
	return scanner.Err()
}

// linesWithBreaks remembers how far it has searched, since a long line is offered again after each small read.
func linesWithBreaks() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		if at := bytes.IndexAny(data[searched:], "\r\n"); at >= 0 {
			advance = searched + at + 1
		} else if atEOF {
			advance = len(data)
		}
		if advance == 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return advance, data[:advance], nil
	}
}
