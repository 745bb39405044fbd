package store

import (
	"maps"
	"slices"

	"github.com/outbox/outbox/internal/queue"
)

// A backend is touched by every change that may let one of its items start, or end its outage.
// The engine looks at no others but those that it has a time for, so its work does not grow with their number.

var insertTouched = multiRow{head: "INSERT OR IGNORE INTO touched VALUES ", row: "(?)"}

func (t *transaction) touch(origin queue.Origin) { t.touched[origin] = true }

func (t *transaction) storeTouched() error {
	value := func(origin *queue.Origin) args { return args{string(*origin)} }
	return insertRows(t.plain, insertTouched, nil, slices.Collect(maps.Keys(t.touched)), value)
}

// touchEach touches the origins that a query selects.
func (tx *Tx) touchEach(query string, values ...any) error {
	for origin, err := range rows(tx.session, column[queue.Origin], query, values...) {
		if err != nil {
			return err
		}
		tx.touch(origin)
	}
	return nil
}

// TouchAll touches every backend that has waiting work or an outage.
func (tx *Tx) TouchAll() error {
	return tx.touchEach("SELECT origin FROM counts WHERE state = 'pending' AND n > 0 UNION ALL SELECT origin FROM outages")
}

// TakeTouched lists in order the backends that any process has touched since the last call.
func (tx *Tx) TakeTouched() ([]queue.Origin, error) {
	stored, err := collect(rows(tx.session, column[queue.Origin], "SELECT origin FROM touched"), 0)
	if len(stored) > 0 {
		err = tx.exec("DELETE FROM touched")
	}
	origins := slices.AppendSeq(stored, maps.Keys(tx.touched))
	tx.ForgetTouches()
	slices.Sort(origins)
	return slices.Compact(origins), err
}

// ForgetTouches drops the touches since [Tx.TakeTouched], for a caller that has allowed for its own changes.
func (tx *Tx) ForgetTouches() {
	tx.taken = slices.AppendSeq(tx.taken, maps.Keys(tx.touched))
	clear(tx.touched)
}
