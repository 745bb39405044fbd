package task

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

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

// Export sends the new records of a JSON Lines file, or of a query on a SQLite file.
type Export struct {
	From   queue.Bytes `json:"from"`
	Query  string      `json:"query,omitempty"`
	Cursor string      `json:"cursor,omitempty"` // the column by which the query's rows are ordered
	To     string      `json:"to"`
	Chunk  int         `json:"chunk,omitempty"` // zero for the default
}

// Continues reports whether next can go on from e's cursor: it reads the same source and sends to the same place.
// New credentials, another chunk size or a mended query make no difference.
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

// Scrub implements [Action].
func (e *Export) Scrub(output string) string { return secret.InRequest(e.To, nil).Scrub(output) }

func (e *Export) String() string { return text.Line(fmt.Sprintf("export %s to %s", e.From, e.To)) }

func (e *Export) check() error {
	const query, cursor queue.Field = "query", "cursor"
	switch {
	case (e.Query == "") != (e.Cursor == ""):
		return queue.InField(cursor, queue.Invalidf("%s and %s go together", query, cursor))
	case e.Query != "" && !strings.Contains(e.Query, ":cursor"):
		return queue.InField(query,
			queue.Invalidf("%s must use :cursor, as in: SELECT * FROM notes WHERE id > :cursor", query))
	}
	return checkDestination(e.To)
}

func (e *Export) assign(it *queue.Item) {
	to, err := queue.ParseURL(e.To)
	if err != nil {
		return
	}
	it.Origin = queue.OriginOf(to)
	if to.User != nil {
		it.OwnAuth = "Authorization"
	}
}

func (e *Export) facts() []Fact { return factsOf(e.Fields()) }

func (e *Export) clone() Action { return new(*e) }

func (e *Export) mask() { e.To = secret.MaskURL(e.To) }
