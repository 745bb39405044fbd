package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
)

// guard notices a database that is deleted, moved, emptied or overwritten while it is open.
// SQLite would go on committing to its journal, from which nobody could read those commits again.
type guard struct {
	path     string
	database fs.FileInfo // as it was last seen sound
	journal  identity
}

var errMoved = errors.New("it was deleted, moved or replaced while in use")

// check costs two stats, unless the file has been written to, which a checkpoint does now and then.
func (g *guard) check() error {
	database, err := os.Stat(g.path)
	journal, journalErr := identify(g.path + "-wal")
	switch err = errors.Join(err, journalErr); {
	case errors.Is(err, fs.ErrNotExist):
		return errMoved
	case err != nil:
		return err
	case g.database == nil:
	case !os.SameFile(database, g.database) || !journal.is(g.journal):
		return errMoved
	case database.Size() == 0:
		return errEmpty
	case !database.ModTime().Equal(g.database.ModTime()) || database.Size() != g.database.Size():
		if err := readHeader(g.path); err != nil {
			return err
		}
	}
	g.database, g.journal = database, journal
	return nil
}

var errEmpty = fmt.Errorf("%w: the file is empty", errDamaged)

// readHeader needs a new connection, since an open one has the header in its cache,
// and closing a plain file would drop SQLite's locks.
func readHeader(path string) error {
	pool, err := openFile(path, url.Values{"mode": {"rw"}, "_pragma": {waitForLocks}})
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(context.Background(), "PRAGMA application_id")
	return errors.Join(err, pool.Close())
}
