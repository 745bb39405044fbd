package store

import "github.com/outbox/outbox/internal/queue"

// CauseCount is how many items have one cause.
type CauseCount struct {
	N     int
	First queue.ID // the one that is to be tried next or, of those that need the user, an old one
}

// Causes counts the items of two states by cause, the most common first. It does not read the items.
func (s Snapshot) Causes(a, b queue.State, limit int) ([]CauseCount, error) {
	const first = `(SELECT id FROM items INDEXED BY items_cause
		WHERE cause <> '' AND cause = c.cause AND state = c.state ORDER BY next_at, id LIMIT 1)`
	// With a bare parameter as its limit, SQLite would compile the statement again at each call.
	return collect(rows(s.session, func(c *CauseCount) args { return args{&c.N, &c.First} }, `
		SELECT n, `+first+` AS first FROM (
			SELECT cause, min(state) AS state, sum(n) AS n FROM causes WHERE state IN (?, ?)
			GROUP BY cause ORDER BY n DESC LIMIT ? + 0) AS c
		ORDER BY n DESC, first`, a, b, limit), 0)
}
