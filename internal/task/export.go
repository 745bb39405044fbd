package task

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/text"
)

// Chunks are counted in records.
const (
	DefaultChunk = 100
	maxChunk     = 100_000
)

// ChunkPlaceholder stands for the chunk's number in an export's URL.
const ChunkPlaceholder = "{{chunk}}"

// DefaultWrap is the key that holds the records in [FormatItems].
const DefaultWrap = "items"

// Format is how an export's records are written in a request's body.
type Format string

// The formats.
const (
	FormatItems  Format = "items"  // {"items": [a, b]}
	FormatArray  Format = "array"  // [a, b]
	FormatNDJSON Format = "ndjson" // a line for each record
	FormatCSV    Format = "csv"    // a header, and a row for each record
	FormatEach   Format = "each"   // a request for each record
)

func parseFormat(s string) (Format, error) {
	format := Format(strings.ToLower(s))
	if !slices.Contains([]Format{FormatItems, FormatArray, FormatNDJSON, FormatCSV, FormatEach}, format) {
		return "", queue.Invalidf("%q is not one of items, array, ndjson, csv and each", s)
	}
	return format, nil
}

func parseMethod(s string) (string, error) {
	method := strings.ToUpper(s)
	if !slices.Contains([]string{http.MethodPut, http.MethodPost, http.MethodPatch}, method) {
		return "", queue.Invalidf("%q is not one of PUT, POST and PATCH", s)
	}
	return method, nil
}

// Export sends the new records of a JSON Lines, CSV or TSV file, or of a query on a SQLite file.
type Export struct {
	From   queue.Bytes `json:"from"`
	Query  string      `json:"query,omitempty"`
	Cursor string      `json:"cursor,omitempty"` // the column by which the query's rows are ordered
	To     string      `json:"to"`
	Chunk  int         `json:"chunk,omitempty"` // zero for the default

	// Each of these is empty for the default.
	Method string      `json:"method,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Format Format      `json:"format,omitempty"`
	Wrap   string      `json:"wrap,omitempty"`
}

// HTTPMethod is the method of the export's requests.
func (e *Export) HTTPMethod() string { return cmp.Or(e.Method, http.MethodPut) }

// BodyFormat is the format of the export's requests.
func (e *Export) BodyFormat() Format { return cmp.Or(e.Format, FormatItems) }

// ChunkSize is the number of records in a full chunk.
func (e *Export) ChunkSize() int {
	if e.Format == FormatEach {
		return 1
	}
	return cmp.Or(e.Chunk, DefaultChunk)
}

// NumbersChunks reports whether each chunk has a URL of its own.
func (e *Export) NumbersChunks() bool { return strings.Contains(e.To, ChunkPlaceholder) }

// Draft is the request for the chunk of that number, with no body.
func (e *Export) Draft(number int64) queue.Draft {
	to := strings.ReplaceAll(e.To, ChunkPlaceholder, strconv.FormatInt(number, 10))
	header := http.Header{}
	maps.Copy(header, e.Header)
	return queue.Draft{Request: queue.Request{Method: e.HTTPMethod(), URL: to, Header: header}}
}

// ChangeHeaders replaces the headers of the given names. A name with no values is removed.
func (e *Export) ChangeHeaders(changes http.Header) {
	header := http.Header{}
	maps.Copy(header, e.Header)
	maps.Copy(header, changes)
	maps.DeleteFunc(header, func(_ string, values []string) bool { return len(values) == 0 })
	e.Header = header
}

// Continues reports whether next can go on from e's cursor: it reads the same source and sends to the same place.
// New credentials, another chunk size or format, or a mended query make no difference.
func (e *Export) Continues(next *Export) bool {
	place := func(to string) string {
		u, err := queue.ParseURL(to)
		if err != nil {
			return to
		}
		return secret.MaskURL(string(queue.OriginOf(u)) + u.RequestURI())
	}
	return e.From == next.From && e.Cursor == next.Cursor && place(e.To) == place(next.To)
}

// Kind implements [Action].
func (*Export) Kind() queue.Kind { return queue.KindExport }

// Watches implements [Action].
func (*Export) Watches() bool { return false }

// Fields implements [Action].
func (e *Export) Fields() []config.Setting {
	chunk := func(n int) string { return strconv.Itoa(cmp.Or(n, DefaultChunk)) }
	return []config.Setting{
		config.Bind("export", &e.From, parsePath, config.Verbatim),
		config.Bind("query", &e.Query, parseText, config.Verbatim),
		config.Bind("cursor", &e.Cursor, parseText, config.Verbatim),
		config.Bind("to", &e.To, parseDestination, config.Verbatim),
		config.Bind("chunk", &e.Chunk, config.Optional(config.CountUpTo(maxChunk)), chunk),
	}
}

// RequestFields are further fields, for the shape of the export's requests.
func (e *Export) RequestFields() []config.Setting {
	method := func(string) string { return e.HTTPMethod() }
	format := func(Format) string { return string(e.BodyFormat()) }
	return []config.Setting{
		config.Bind("method", &e.Method, config.Optional(parseMethod), method),
		config.Bind("format", &e.Format, config.Optional(parseFormat), format),
		config.Bind("wrap", &e.Wrap, parseText, config.Verbatim),
	}
}

// Scrub implements [Action].
func (e *Export) Scrub(output string) string { return secret.InRequest(e.To, e.Header).Scrub(output) }

func (e *Export) String() string { return text.Line(fmt.Sprintf("export %s to %s", e.From, e.To)) }

func (e *Export) check() error {
	const query, cursor, format, wrap queue.Field = "query", "cursor", "format", "wrap"
	switch {
	case (e.Query == "") != (e.Cursor == ""):
		return queue.InField(cursor, queue.Invalidf("%s and %s go together", query, cursor))
	case e.Query != "" && !strings.Contains(e.Query, ":cursor"):
		return queue.InField(query,
			queue.Invalidf("%s must use :cursor, as in: SELECT * FROM notes WHERE id > :cursor", query))
	case e.Wrap != "" && e.BodyFormat() != FormatItems:
		return queue.InField(wrap, queue.Invalidf("%s must be empty unless %s is items", wrap, format))
	}
	if err := checkDestination(e.To); err != nil {
		return err
	}
	return queue.InField("header", e.checkHeader())
}

func (e *Export) checkHeader() error {
	if e.Header["Idempotency-Key"] != nil {
		return queue.Invalidf("an export takes no Idempotency-Key header: each chunk gets a key of its own")
	}
	for name, values := range e.Header {
		if !utf8.ValidString(strings.Join(values, "")) {
			return queue.Invalidf("the %s header is not UTF-8", queue.FirstWord(name))
		}
	}
	d := e.Draft(1)
	_, err := d.Normalize(time.Time{})
	return err
}

func (e *Export) assign(it *queue.Item) {
	d := e.Draft(1)
	it.Origin, _ = d.Normalize(time.Time{}) // it has been checked
	it.OwnAuth = queue.OwnAuth(d.Header)
}

func (e *Export) facts() []Fact {
	facts := factsOf(append(e.Fields(), e.RequestFields()...))
	for _, name := range slices.Sorted(maps.Keys(e.Header)) {
		for _, value := range e.Header[name] {
			facts = append(facts, Fact{"Header", name + ": " + value})
		}
	}
	return facts
}

func (e *Export) clone() Action { return new(*e) }

func (e *Export) mask() { e.To, e.Header = secret.MaskURL(e.To), secret.MaskHeader(e.Header, "") }
