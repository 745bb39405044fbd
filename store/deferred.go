package store

import (
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

// deferred holds the rows of the commonest writes, which are stored just before the next statement or the commit.
// So a commit of many items takes a few statements, and no statement can tell that any row has waited.
type deferred struct {
	items    []queue.Item // new ones
	payloads []payloadRow
	records  []recordRow
	attempts []attemptRow
}

func (d deferred) isEmpty() bool {
	return len(d.items)+len(d.payloads)+len(d.records)+len(d.attempts) == 0
}

func (d *deferred) add(more deferred) {
	d.items, d.payloads = append(d.items, more.items...), append(d.payloads, more.payloads...)
	d.records, d.attempts = append(d.records, more.records...), append(d.attempts, more.attempts...)
}

func (d deferred) store(t *transaction) error {
	if err := t.insertItems(d.items); err != nil {
		return err
	}
	if err := insertRows(t.plain, replacePayloads, nil, d.payloads, payloadValues); err != nil {
		return err
	}
	if err := t.updateRecords(d.records); err != nil {
		return err
	}
	return insertRows(t.plain, insertAttempts, nil, d.attempts, attemptValues)
}

// multiRow is a statement with a list of values, in each of the few lengths that are prepared.
type multiRow struct{ head, row, tail string }

var multiRowLengths = []int{64, 16, 4, 1}

// insertRows runs a statement for some rows. shared are the parameters that come before theirs.
func insertRows[T any](s *session, m multiRow, shared args, rows []T, values func(*T) args) error {
	for _, n := range multiRowLengths {
		for ; len(rows) >= n; rows = rows[n:] {
			all := slices.Grow(slices.Clone(shared), n*strings.Count(m.row, "?"))
			for i := range n {
				all = append(all, values(&rows[i])...)
			}
			if err := s.exec(m.head+m.row+strings.Repeat(","+m.row, n-1)+m.tail, all...); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachRun visits the longest runs of items that have the same key.
func eachRun[T comparable](items []T, key func(T) T, visit func([]T) error) error {
	for len(items) > 0 {
		n, first := 1, key(items[0])
		for n < len(items) && key(items[n]) == first {
			n++
		}
		if err := visit(items[:n]); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}
