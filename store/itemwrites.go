package store

import (
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// movedColumns are those of a lane that an edit can change.
const movedColumns = "origin, tls, conditions, own_auth"

var (
	// Items that are added together mostly differ in a few columns, so the others are given once.
	insertItems = multiRow{
		head: "INSERT INTO items (id, " + ownColumns + ", " + sharedColumns + ", " + recordColumns + ") SELECT *" +
			strings.Repeat(", ?", 2+strings.Count(sharedColumns+recordColumns, ",")) + " FROM (VALUES ",
		row: placeholders("id," + ownColumns), tail: ")",
	}
	updateRecord        = "UPDATE items SET (" + recordColumns + ") = " + placeholders(recordColumns) + " WHERE id "
	updateRecordAndLane = "UPDATE items SET (" + recordColumns + ", " + movedColumns + ") = " +
		placeholders(recordColumns+","+movedColumns) + " WHERE id "
	updateIdentity = "UPDATE items SET (" + identityColumns + ") = " + placeholders(identityColumns) + " WHERE id = ?"
)

// Insert adds an item, and sets its ID.
func (tx *Tx) Insert(it *queue.Item, payload queue.Payload) error {
	if tx.lastID == 0 {
		const query = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'items'), 0)"
		if err := tx.scan(query, nil, &tx.lastID); err != nil {
			return err
		}
	}
	if err := tx.checkRoom(); err != nil {
		return err
	}
	tx.lastID++
	it.ID = tx.lastID
	tx.own.items = append(tx.own.items, *it)
	tx.putPayload(it.ID, payload)
	tx.touch(it.Origin)
	return nil
}

// checkRoom refuses an item past the limit. It counts only when all the room that it last saw has been used.
func (tx *Tx) checkRoom() error {
	if tx.lastID < max(tx.roomUpTo, queue.MaxUnfinished) { // there cannot be more items than ids
		return nil
	}
	counts, err := tx.Counts()
	if err != nil {
		return err
	}
	if tx.roomUpTo = tx.lastID + queue.ID(queue.MaxUnfinished-counts.Unfinished()); tx.roomUpTo <= tx.lastID {
		return queue.ErrFull
	}
	return nil
}

func (t *transaction) insertItems(items []queue.Item) error {
	shared := func(it queue.Item) queue.Item {
		it.ID, it.Label, it.URL, it.Group, it.Resource, it.Key = 0, "", "", "", "", ""
		return it
	}
	own := func(it *queue.Item) args { return append(args{int64(it.ID)}, ownFields(it)...) }
	err := eachRun(items, shared, func(run []queue.Item) error {
		return insertRows(t.plain, insertItems, append(sharedFields(&run[0]), recordFields(&run[0])...), run, own)
	})
	if err != nil {
		return err
	}
	return t.join(items)
}

// Update saves how an item stands. Finishing it frees its body file and lets the next of its group go.
func (tx *Tx) Update(it queue.Item) error { return tx.update(recordRow{Item: it}) }

type recordRow struct {
	queue.Item
	moved bool // to another lane
}

func (tx *Tx) update(it recordRow) error {
	tx.own.records = append(tx.own.records, it)
	tx.touch(it.Origin)
	switch it.State {
	case queue.Cancelled:
		tx.finished, tx.cancelled = append(tx.finished, it.ID), append(tx.cancelled, it.ID)
	case queue.Done:
		tx.finished = append(tx.finished, it.ID)
	case queue.Failed:
		clear(tx.intakes)
	case queue.Pending, queue.Running, queue.Paused:
	}
	return tx.failure
}

func (t *transaction) updateRecords(records []recordRow) error {
	shared := func(r recordRow) recordRow {
		r.ID, r.Behind, r.CreatedAt = 0, false, time.Time{}
		r.Label, r.Method, r.URL, r.Group, r.Resource, r.Key = "", "", "", "", "", ""
		if !r.moved {
			r.Lane = queue.Lane{}
		}
		return r
	}
	err := eachRun(records, shared, func(run []recordRow) error {
		it := &run[0].Item
		statement, values := updateRecord, recordFields(it)
		if run[0].moved {
			statement, values = updateRecordAndLane, append(values, it.Origin, it.TLS, it.Conditions, it.OwnAuth)
		}
		if len(run) == 1 {
			return t.plain.exec(statement+"= ?", append(values, int64(it.ID))...)
		}
		ids := make(idList, len(run))
		for i := range run {
			ids[i] = run[i].ID
		}
		return t.plain.exec(statement+inList, append(values, ids)...)
	})
	if err != nil {
		return err
	}
	return t.leave(records)
}

// Rewrite saves an edit of an item, which may move it to other groups. oldBody is the one that it had.
func (tx *Tx) Rewrite(old, edited queue.Item, oldBody queue.Body, payload queue.Payload) error {
	tx.putPayload(edited.ID, payload)
	tx.touch(old.Origin)
	moved := old
	moved.Lane = edited.Lane
	onlyMoved := slices.Equal(plain(identityFields(&moved)), plain(identityFields(&edited)))
	if !onlyMoved { // first, since its old key may be taken at its new backend
		if err := tx.exec(updateIdentity, append(identityFields(&edited), edited.ID)...); err != nil {
			return err
		}
	}
	if err := tx.update(recordRow{edited, onlyMoved && edited.Lane != old.Lane}); err != nil {
		return err
	}
	if oldBody.File != payload.Body.File {
		if err := tx.freeIfUnused(fileName(oldBody)); err != nil {
			return err
		}
	}
	if old.Group == edited.Group && old.Resource == edited.Resource {
		return nil
	}
	if err := tx.exec(markBehind+"= ?", edited.ID); err != nil {
		return err
	}
	if err := tx.reorder(old); err != nil {
		return err
	}
	return tx.reorder(edited)
}
