// Package intake reads requests as other programs write them: curl commands, HAR files and JSON.
// It runs nothing and contacts nobody, and holds one request in memory at a time.
package intake

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// Entry is a request that was read. Its body can be read once.
type Entry struct {
	queue.Draft
	Files []string // the local files that go into it
}

// Measure reads the body to its end, which shows that it can be read, and returns its size.
func (e Entry) Measure() (int64, error) {
	if e.Body == nil {
		return 0, nil
	}
	size, err := io.Copy(io.Discard, &capped{e.Body, queue.MaxBody, queue.ErrBodyTooLarge})
	return size, e.Place.Blame(err)
}

// Source is a file or pasted text, in any of the formats.
type Source struct {
	Text  io.Reader
	Size  int64     // how long Text is known to be at least, for a quick refusal
	Match string    // take only the requests whose URL holds this, in either letter case
	All   bool      // take also the entries of a HAR file that change nothing
	Now   time.Time // what durations count from

	// Once the entries have been read, these count the requests that were left out.
	Unmatched, ReadOnly, NotHTTP int
}

// found takes each request in turn. An error from it ends the reading.
type found = func(Entry) error

// Entries yields the requests in order, each of them valid, or ends with an error.
// A source that gives no request is an error too. Reading them queues nothing, so it serves as a preview.
func (s *Source) Entries() iter.Seq2[Entry, error] {
	return sequence(func(yield found) error {
		taken := 0
		err := s.read(func(entry Entry) error {
			if !s.wants(entry.URL) {
				return nil
			}
			if _, err := entry.Normalize(s.Now); err != nil {
				return entry.Place.Blame(err)
			}
			taken++
			return yield(entry)
		})
		if err != nil || taken > 0 {
			return err
		}
		return queue.Invalidf("there is no request to take: %s", cmp.Or(s.LeftOut(), "give curl commands, a HAR file or JSON Lines"))
	})
}

// Drafts is [Source.Entries] for queueing.
func (s *Source) Drafts() iter.Seq2[queue.Draft, error] {
	return func(yield func(queue.Draft, error) bool) {
		for entry, err := range s.Entries() {
			if !yield(entry.Draft, err) {
				return
			}
		}
	}
}

// LeftOut says which requests were not taken. It is empty if all were.
func (s *Source) LeftOut() string {
	var kinds []string
	if s.Unmatched > 0 {
		kinds = append(kinds, text.Count(s.Unmatched, "request whose URL does not match", "requests whose URLs do not match"))
	}
	if s.ReadOnly > 0 {
		kinds = append(kinds, text.Count(s.ReadOnly, "request that changes", "requests that change")+" nothing (--all takes those)")
	}
	if s.NotHTTP > 0 {
		kinds = append(kinds, text.Count(s.NotHTTP, "entry that is", "entries that are")+" not HTTP")
	}
	if kinds == nil {
		return ""
	}
	return "left out " + strings.Join(kinds, " and ")
}

// wants reports whether a URL matches, and counts it if not.
func (s *Source) wants(url string) bool {
	matches := strings.Contains(strings.ToLower(url), strings.ToLower(s.Match))
	if !matches {
		s.Unmatched++
	}
	return matches
}

var (
	harStart  = regexp.MustCompile(`(?i)\A\s*\{\s*"log"\s*:`)
	jsonStart = regexp.MustCompile(`\A\s*[{[]`)
	// Before any quote of bash's comes a caret that escapes a quote or a line's end.
	cmdStart = regexp.MustCompile(`\A(?:[^'"^\\]|"(?:[^"\\]|\\.)*"|\\[^\r\n])*\s\^(?:"|[ \t]*\r?\n)`)
)

func (s *Source) read(yield found) error {
	input, err := open(s.Text, s.Size)
	if err != nil {
		return err
	}
	switch start := input.start(); {
	case harStart.Match(start):
		return s.readHAR(input, yield)
	case jsonStart.Match(start):
		return readJSON(input, s.Now, yield)
	case bytes.ContainsRune(start, '\r') && countBreaks(start) == 0:
		return queue.Invalidf("its lines end with a carriage return alone: save it with LF or CRLF")
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("```")):
		return queue.Invalidf("it starts with Markdown's ```: take out the lines that hold those")
	case cmdStart.Match(start):
		return readCmd(input, yield)
	}
	return readBash(input, yield)
}

var errStopped = errors.New("the caller wants no more")

// sequence turns a function that reads to the end into one that can be ranged over.
func sequence[T any](read func(yield func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := read(func(value T) error {
			if !yield(value, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			var none T
			yield(none, err)
		}
	}
}
