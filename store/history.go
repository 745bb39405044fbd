package store

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// keptAttempts bounds one item's history: tries that spend no attempt can go on for ever.
const keptAttempts = 100

const isFinished = "INDEXED BY items_finished WHERE finished_at IS NOT NULL"

type attemptRow struct {
	item      queue.ID
	claim     int
	startedAt time.Time
	took      time.Duration
	failure   string
	queue.Answer
}

const attemptColumns = "item, claim, started_at, duration_ms, status, error, truncated, output, header, secrets"

var insertAttempts = multiRow{
	head: "INSERT INTO attempts (" + attemptColumns + ") VALUES ", row: placeholders(attemptColumns),
}

func attemptValues(a *attemptRow) args {
	output := a.Body[:min(len(a.Body), queue.MaxOutput)]
	return args{
		int64(a.item), int64(a.claim), millis(a.startedAt), a.took.Milliseconds(), int64(a.Status), a.failure,
		a.Truncated || len(output) < len(a.Body), output, headerBlob(a.Header), secretList(a.Secrets),
	}
}

// Record adds the try of an item's current claim to its history. failure is empty for a success.
func (tx *Tx) Record(it queue.Item, took time.Duration, failure string, a queue.Answer) error {
	tx.own.attempts = append(tx.own.attempts, attemptRow{it.ID, it.Claim, it.TriedAt, took, failure, a})
	if it.Claim > keptAttempts {
		const older = "DELETE FROM attempts WHERE item = ? AND claim <= ? AND header IS NULL"
		if err := tx.exec(older, it.ID, it.Claim-keptAttempts); err != nil {
			return err
		}
	}
	return tx.replaceAnswer(it, a)
}

// History lists an item's tries, oldest first.
func (s Snapshot) History(id queue.ID) ([]queue.Attempt, error) {
	fields := func(a *queue.Attempt) args {
		return args{
			(*millis)(&a.StartedAt), &a.Duration, &a.Status, &a.Error, &a.Truncated, &a.Output, (*secretList)(&a.Secrets),
		}
	}
	return collect(rows(s.session, fields, `SELECT started_at, duration_ms * 1000000, status, error, truncated, output,
		secrets FROM attempts WHERE item = ? ORDER BY claim`, id), 0)
}

// CancelledSince reports whether any item up to an id was cancelled at or after a time.
func (s Snapshot) CancelledSince(upTo queue.ID, since time.Time) (found bool, err error) {
	const cancelled = isFinished + " AND finished_at >= ? AND id <= ? AND state = 'cancelled' AND " + isCounted
	err = s.scan("SELECT EXISTS (SELECT 1 FROM items "+cancelled+")", args{millis(since), upTo}, &found)
	return found, err
}

const freeToVacuum = "SELECT iif(auto_vacuum, freelist_count, 0) FROM pragma_freelist_count, pragma_auto_vacuum"

// Prune deletes the items that finished by a time, and gives their space back.
// It works in small transactions, so that nothing else waits long.
func (db *DB) Prune(ctx context.Context, finishedBy time.Time) error {
	if err := db.pruneEvents(ctx, finishedBy); err != nil {
		return err
	}
	for more := true; more; db.GiveWay(ctx) {
		err := db.Write(ctx, func(tx *Tx) error {
			deleted, err := tx.deleteSome("items", "id", isFinished+" AND finished_at <= ? LIMIT 500", millis(finishedBy))
			if err != nil {
				return err
			}
			if err := tx.script("PRAGMA incremental_vacuum(1000)"); err != nil {
				return err
			}
			var freePages int
			err = tx.scan(freeToVacuum, nil, &freePages)
			if more = deleted || freePages > 0; more || err != nil {
				return err
			}
			return tx.script(`DELETE FROM counts WHERE n = 0;
				DELETE FROM backends WHERE NOT (` + isConfigured + `) AND origin NOT IN (SELECT origin FROM counts)`)
		})
		if err != nil {
			return err
		}
	}
	// The file shrinks when the journal is folded into it.
	_, err := db.pool.ExecContext(context.WithoutCancel(ctx), "PRAGMA wal_checkpoint(PASSIVE)")
	return db.explain(err)
}

// deleteSome deletes the rows of a table that a clause with a limit picks, and reports whether there were any.
func (tx *Tx) deleteSome(table, key, clause string, values ...any) (bool, error) {
	picked := "SELECT " + key + " FROM " + table + " " + clause
	result, err := tx.result("DELETE FROM "+table+" WHERE "+key+" IN ("+picked+")", values...)
	if err != nil {
		return false, err
	}
	deleted, err := result.RowsAffected()
	return deleted > 0, err
}
