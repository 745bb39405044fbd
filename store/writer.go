package store

import (
	"cmp"
	"context"
	"errors"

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
	finished     idList   // items whose bodies are no longer needed
	childrenSeen int      // of how many of those the children have been listed
	cancelled    idList   // those of them that were cancelled, and whose uploads have not been listed
	freed        []string // body files to delete once the commit has made them unwanted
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
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error { return db.WriteEach(ctx, fn)[0] }

// WriteEach is [DB.Write] for several functions, which are sure to share a commit. Each has its own error.
func (db *DB) WriteEach(ctx context.Context, fns ...func(*Tx) error) []error {
	writes, errs := make([]*write, len(fns)), make([]error, len(fns))
	for i, fn := range fns {
		writes[i] = &write{fn: fn, done: make(chan struct{})}
	}
	refusal := db.handOver(ctx, writes)
	for i, w := range writes {
		if errs[i] = refusal; refusal == nil {
			<-w.done
			errs[i] = db.explain(w.err)
		}
	}
	return errs
}

func (db *DB) handOver(ctx context.Context, writes []*write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case db.writes <- writes:
		return nil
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
		case batch := <-db.writes:
			db.commit(s, batch)
		case <-db.closing:
			return
		}
	}
}

// commit runs a batch, and every write that is waiting or comes meanwhile, in one transaction.
func (db *DB) commit(s *session, batch []*write) {
	err := s.transact("BEGIN IMMEDIATE", func() error {
		if err := db.guard.check(); err != nil {
			return err
		}
		for i := 0; i < len(batch); i++ {
			run := db.runApart
			if len(batch) == 1 {
				run = db.run // with nothing else to protect, it needs no savepoint
			}
			if err := run(s, batch[i]); err != nil {
				return err
			}
			if len(batch) < maxBatch {
				batch = append(batch, db.waiting()...)
			}
		}
		return nil
	})
	for _, w := range batch {
		if w.err = cmp.Or(w.err, err); w.err == nil {
			for _, file := range w.tx.freed {
				db.removeBody(file)
			}
		}
		close(w.done)
	}
}

func (db *DB) waiting() []*write {
	select {
	case writes := <-db.writes:
		return writes
	default:
		return nil
	}
}

func (db *DB) run(s *session, w *write) error {
	w.tx.Snapshot = Snapshot{s, db.dir}
	if w.err = w.fn(&w.tx); w.err == nil {
		w.err = w.tx.freeBodies()
	}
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
