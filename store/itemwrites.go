package store

import (
	"reflect"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

var (
	// Items that are added together mostly differ in a few columns, so the others are given once.
	insertItems = multiRow{
		head: "INSERT INTO items (id, " + ownColumns + ", " + sharedColumns + ", " + recordColumns + ") SELECT *" +
			strings.Repeat(", ?", 2+strings.Count(sharedColumns+recordColumns, ",")) + " FROM (VALUES ",
		row: placeholders("id," + ownColumns), tail: ")",
	}
	updateRecord   = "UPDATE items SET (" + recordColumns + ") = " + placeholders(recordColumns) + " WHERE id "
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
func (tx *Tx) Update(it queue.Item) error {
	tx.own.records = append(tx.own.records, it)
	tx.touch(it.Origin)
	switch it.State {
	case queue.Cancelled:
		tx.finished, tx.cancelled = append(tx.finished, it.ID), append(tx.cancelled, it.ID)
	case queue.Done:
		tx.finished = append(tx.finished, it.ID)
	case queue.Failed:
		clear(tx.intakes)
	}
	return tx.failure
}

func (t *transaction) updateRecords(items []queue.Item) error {
	record := func(it queue.Item) queue.Item {
		it.ID, it.Lane, it.Behind, it.CreatedAt = 0, queue.Lane{}, false, time.Time{}
		it.Label, it.Method, it.URL, it.Group, it.Resource, it.Key = "", "", "", "", "", ""
		return it
	}
	err := eachRun(items, record, func(run []queue.Item) error {
		if len(run) == 1 {
			return t.plain.exec(updateRecord+"= ?", append(recordFields(&run[0]), int64(run[0].ID))...)
		}
		return t.plain.exec(updateRecord+inList, append(recordFields(&run[0]), idsOf(run))...)
	})
	if err != nil {
		return err
	}
	return t.leave(items)
}

// Rewrite saves an edit of an item, which may move it to other groups. oldBody is the one that it had.
func (tx *Tx) Rewrite(old, edited queue.Item, oldBody queue.Body, payload queue.Payload) error {
	tx.putPayload(edited.ID, payload)
	if err := tx.Update(edited); err != nil {
		return err
	}
	if oldBody.File != payload.Body.File {
		if err := tx.freeIfUnused(fileName(oldBody)); err != nil {
			return err
		}
	}
	if reflect.DeepEqual(identityFields(&old), identityFields(&edited)) {
		return nil
	}
	tx.touch(old.Origin)
	if err := tx.exec(updateIdentity, append(identityFields(&edited), edited.ID)...); err != nil {
		return err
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
