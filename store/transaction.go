package store

import "github.com/outbox/outbox/internal/queue"

// transaction is what the writes of one commit share.
type transaction struct {
	plain *session // the writer's connection, for statements that must not store deferred rows first

	earlier, own deferred // of the writes that have succeeded, and of the one that is running
	undo         undo
	failure      error // of storing deferred rows. It ends the transaction, even if the write that met it goes on

	lastID  queue.ID // zero until it is needed
	intakes map[queue.Origin]Intake
	touched map[queue.Origin]bool // see [Tx.TakeTouched]
}

// undo is how the write that is running is undone if it is refused.
type undo int

const (
	byRollback   undo = iota // it is the first, so the whole transaction is its own
	byForgetting             // it has only deferred rows so far
	bySavepoint
)

// run runs w so that its refusal undoes its own work alone. An error from SQLite ends the whole transaction:
// that may have been rolled back, and the next statement would then commit by itself.
func (t *transaction) run(w *write, alone bool) error {
	if t.undo = byForgetting; alone {
		t.undo = byRollback
	}
	lastID := t.lastID
	if w.err = w.fn(&w.tx); w.err == nil {
		w.err = w.tx.freeBodies()
	}
	switch {
	case t.failure != nil:
		return t.failure
	case w.err == nil:
		t.earlier.add(t.own)
	case codeOf(w.err) != 0 || alone:
		return w.err
	default:
		t.lastID = lastID
		clear(t.intakes)
		for _, origin := range w.tx.taken {
			t.touched[origin] = true
		}
	}
	t.own = deferred{}
	switch {
	case t.undo != bySavepoint:
		return nil
	case w.err != nil:
		return t.plain.script("ROLLBACK TO one; RELEASE one")
	}
	return t.plain.exec("RELEASE one")
}

// beforeStatement stores the deferred rows, and opens a savepoint if the running write is about to need one.
func (t *transaction) beforeStatement(writes bool) error {
	if writes {
		clear(t.intakes)
	}
	if t.failure == nil {
		t.failure = t.storeDeferred(writes)
	}
	return t.failure
}

func (t *transaction) storeDeferred(writes bool) error {
	earlier, own := t.earlier, t.own
	t.earlier, t.own = deferred{}, deferred{}
	if err := earlier.store(t); err != nil {
		return err
	}
	if t.undo == byForgetting && (writes || !own.isEmpty()) {
		t.undo = bySavepoint
		if err := t.plain.exec("SAVEPOINT one"); err != nil {
			return err
		}
	}
	return own.store(t)
}

// finish stores all that has waited for the commit.
func (t *transaction) finish() error {
	if err := t.earlier.store(t); err != nil {
		return err
	}
	return t.storeTouched()
}
