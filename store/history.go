package store

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// keptAttempts bounds one item's history: tries that spend no attempt can go on for ever.
const keptAttempts = 100

const isFinished = "INDEXED BY items_finished WHERE finished_at IS NOT NULL"

// Record adds the try of an item's current claim to its history.
func (tx *Tx) Record(it queue.Item, a queue.Attempt) error {
	err := tx.exec("INSERT INTO attempts (item, claim, started_at, duration_ms, status, error, truncated, output) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		it.ID, it.Claim, millis(a.StartedAt), a.Duration.Milliseconds(), a.Status, a.Error, a.Truncated, a.Output)
	if err != nil || it.Claim <= keptAttempts {
		return err
	}
	return tx.exec("DELETE FROM attempts WHERE item = ? AND claim <= ?", it.ID, it.Claim-keptAttempts)
}

// History lists an item's tries, oldest first.
func (s Snapshot) History(id queue.ID) ([]queue.Attempt, error) {
	fields := func(a *queue.Attempt) args {
		return args{(*millis)(&a.StartedAt), &a.Duration, &a.Status, &a.Error, &a.Truncated, &a.Output}
	}
	return collect(rows(s.session, fields,
		"SELECT started_at, duration_ms * 1000000, status, error, truncated, output FROM attempts WHERE item = ? ORDER BY claim", id), 0)
}

// CancelledSince reports whether any item up to an id was cancelled at or after a time.
func (s Snapshot) CancelledSince(upTo queue.ID, since time.Time) (found bool, err error) {
	err = s.scan("SELECT EXISTS (SELECT 1 FROM items "+isFinished+" AND finished_at >= ? AND id <= ? AND state = 'cancelled')",
		args{millis(since), upTo}, &found)
	return found, err
}

// Prune deletes the items that finished by a time, and gives their space back.
// It works in small transactions, so that nothing else waits long.
func (db *DB) Prune(ctx context.Context, finishedBy time.Time) error {
	for more := true; more; {
		err := db.Write(ctx, func(tx *Tx) error {
			result, err := tx.result("DELETE FROM items WHERE id IN (SELECT id FROM items "+isFinished+" AND finished_at <= ? LIMIT 500)", millis(finishedBy))
			if err != nil {
				return err
			}
			deleted, err := result.RowsAffected()
			if more = deleted > 0; err != nil {
				return err
			}
			return tx.script(`DELETE FROM counts WHERE n = 0;
				DELETE FROM backends WHERE NOT (` + isConfigured + `) AND origin NOT IN (SELECT origin FROM counts);
				PRAGMA incremental_vacuum`)
		})
		if err != nil {
			return err
		}
	}
	// The file shrinks when the journal is folded into it.
	_, err := db.pool.ExecContext(context.WithoutCancel(ctx), "PRAGMA wal_checkpoint(PASSIVE)")
	return db.explain(err)
}
