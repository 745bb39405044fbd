package store

import (
	"context"
	"errors"
	"os"

	"modernc.org/sqlite"

	"github.com/outbox/outbox/internal/home"
)

// maxBatch bounds how many calls share a commit, and so how long the first of them waits.
const maxBatch = 512

var errClosed = errors.New("the outbox is closed")

// Snapshot reads the outbox. It is valid only inside the function that it was passed to.
type Snapshot struct {
	*session
	dir home.Dir
}

// Tx reads and changes the outbox. It is valid only inside the function that it was passed to.
type Tx struct {
	Snapshot
	freed []string // body files to delete once the commit has made them unwanted
}

type write struct {
	fn   func(*Tx) error
	tx   Tx
	err  error
	done chan struct{}
}

// Write runs fn in a transaction. If it returns nil, all that fn did is on the
// disk; otherwise none of it is. Calls that come together share one commit.
// Once fn has started, the end of ctx no longer stops it.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{fn: fn, done: make(chan struct{})}
	select {
	case db.writes <- w:
		<-w.done
		return db.explain(w.err)
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return errClosed
	}
}

func (db *DB) commitWrites(s *session) {
	defer close(db.closed)
	defer s.close()
	for {
		select {
		case w := <-db.writes:
			db.commit(s, w)
		case <-db.closing:
			return
		}
	}
}

// commit runs w, and every write that is waiting or comes meanwhile, in one transaction.
func (db *DB) commit(s *session, w *write) {
	batch := []*write{w}
	err := s.transact("BEGIN IMMEDIATE", func() error {
		if err := db.guard.check(); err != nil {
			return err
		}
		// With nothing before it to protect, the first needs no savepoint.
		if err := db.run(s, w); err != nil {
			return err
		}
		for len(batch) < maxBatch {
			select {
			case next := <-db.writes:
				batch = append(batch, next)
				if err := db.runApart(s, next); err != nil {
					return err
				}
			default:
				return nil
			}
		}
		return nil
	})
	for _, w := range batch {
		if w.err == nil {
			w.err = err
		}
		if w.err == nil {
			for _, file := range w.tx.freed {
				_ = os.Remove(file) // or else SweepBodies will
			}
		}
		close(w.done)
	}
}

func (db *DB) run(s *session, w *write) error {
	w.tx.Snapshot = Snapshot{s, db.dir}
	w.err = w.fn(&w.tx)
	return w.err
}

// runApart runs w so that its refusal undoes its own work alone. An error from
// SQLite ends the whole batch: it may have rolled the transaction back, and the
// next statement would then commit by itself.
func (db *DB) runApart(s *session, w *write) error {
	if err := s.exec("SAVEPOINT one"); err != nil {
		return err
	}
	if err := db.run(s, w); err != nil {
		if _, fatal := errors.AsType[*sqlite.Error](err); fatal {
			return err
		}
		if err := s.exec("ROLLBACK TO one"); err != nil {
			return err
		}
	}
	return s.exec("RELEASE one")
}
