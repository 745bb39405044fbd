package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Source is a user's own SQLite database, opened so that nothing can write to it, with a query to export.
type Source struct {
	Columns []string
	Cursor  int // the index of the column that orders the rows

	pool  *sql.DB
	query string
}

// Value is nil, an int64, a float64, a string or a []byte.
type Value = any

// ErrSourceBusy means that the source's owner is holding it locked.
var ErrSourceBusy = errors.New("the database is locked")

// A LIMIT would cut through rows that share a cursor value. The export does its own paging.
var queryEnd = regexp.MustCompile(`(?i)(\s+limit\s+\d+)?[\s;]*$`)

// OpenSource opens a database and checks the query against it.
func OpenSource(ctx context.Context, path, query, cursor string) (*Source, error) {
	pool, err := openFile(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)", "query_only(1)"}})
	if err != nil {
		return nil, err
	}
	s := &Source{pool: pool, query: "(" + queryEnd.ReplaceAllString(query, "") + "\n)"}
	if err := s.readColumns(ctx, cursor); err != nil {
		return nil, errors.Join(sourceError(err), pool.Close())
	}
	return s, nil
}

func (s *Source) readColumns(ctx context.Context, cursor string) error {
	result, err := s.pool.QueryContext(ctx, "SELECT * FROM "+s.query+" LIMIT 0", sql.Named("cursor", 0))
	if err != nil {
		return err
	}
	defer result.Close()
	if s.Columns, err = result.Columns(); err != nil {
		return err
	}
	if s.Cursor = slices.IndexFunc(s.Columns, func(name string) bool { return strings.EqualFold(name, cursor) }); s.Cursor < 0 {
		return fmt.Errorf("the query gives no column %q, only %s", cursor, strings.Join(s.Columns, ", "))
	}
	return result.Err()
}

// Close closes the database.
func (s *Source) Close() error { return s.pool.Close() }

// Rows yields, in order, the rows whose cursor value is above after; all of them if that is nil.
// The owner's writes may have to wait until the loop ends.
func (s *Source) Rows(ctx context.Context, after Value) iter.Seq2[[]Value, error] {
	quoted := make([]string, len(s.Columns))
	for i, name := range s.Columns {
		quoted[i] = quoteName(name)
	}
	// A unary plus hides a column's declared type, by which the driver would rewrite dates.
	cursor := quoted[s.Cursor]
	query, filter := "SELECT +"+strings.Join(quoted, ", +")+" FROM "+s.query, " WHERE "+cursor+" > :cursor"
	if after == nil {
		after, filter = 0, ""
	}
	return func(yield func([]Value, error) bool) {
		result, err := s.pool.QueryContext(ctx, query+filter+" ORDER BY "+cursor, sql.Named("cursor", after))
		if err != nil {
			yield(nil, sourceError(err))
			return
		}
		defer result.Close()
		for result.Next() {
			row, into := make([]Value, len(quoted)), make(args, len(quoted))
			for i := range row {
				into[i] = &row[i]
			}
			if err := result.Scan(into...); !yield(row, err) || err != nil {
				return
			}
		}
		if err := result.Err(); err != nil {
			yield(nil, sourceError(err))
		}
	}
}

// Reaches reports whether any row has a cursor value of at least the given one.
func (s *Source) Reaches(ctx context.Context, value Value) (reaches bool, err error) {
	err = s.pool.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+s.query+" WHERE "+quoteName(s.Columns[s.Cursor])+" >= :least)",
		sql.Named("cursor", 0), sql.Named("least", value)).Scan(&reaches)
	return reaches, sourceError(err)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func sourceError(err error) error {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code()&0xff == sqlite3.SQLITE_BUSY {
		return ErrSourceBusy
	}
	return err
}
