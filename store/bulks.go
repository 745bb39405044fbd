package store

import (
	"database/sql"
	"errors"

	"github.com/outbox/outbox/internal/queue"
)

const bulkColumns = "id, kind, accepted, restored, done, total"

func bulkFields(b *queue.Bulk) args {
	return args{(*int64)(&b.ID), (*string)(&b.Kind), &b.Accepted, &b.Restored, &b.Done, &b.Total}
}

// Bulks lists the changes to many items that are not complete.
func (s Snapshot) Bulks() ([]queue.Bulk, error) {
	return collect(rows(s.session, bulkFields, "SELECT "+bulkColumns+" FROM bulks"), 0)
}

// HadBulks reports whether there were any when the outbox was opened. Unlike a read, it needs no second connection.
func (db *DB) HadBulks() bool { return db.hadBulks }

// PutBulk saves how far a bulk has come.
func (tx *Tx) PutBulk(b queue.Bulk) error {
	return tx.exec("REPLACE INTO bulks ("+bulkColumns+") VALUES "+placeholders(bulkColumns), bulkFields(&b)...)
}

// ClearBulk deletes some of what a bulk has left, or else the bulk itself. It reports whether there is more.
func (tx *Tx) ClearBulk(id queue.BulkID) (more bool, err error) {
	page, _, err := tx.Staged(id, 0)
	if err != nil {
		return false, err
	}
	if page != 0 {
		return true, tx.Unstage(page)
	}
	if more, err = tx.deleteSome("staged_refs", "seq", "WHERE bulk = ? LIMIT 5000", id); more || err != nil {
		return more, err
	}
	picked, err := tx.Picked(id, 10_000)
	switch {
	case err != nil:
		return false, err
	case len(picked) > 0:
		return true, tx.Unpick(id, picked[len(picked)-1])
	}
	return false, tx.exec("DELETE FROM bulks WHERE id = ?", id)
}

// Pick keeps items from starting until a bulk has reached them.
func (tx *Tx) Pick(bulk queue.BulkID, items []queue.ID) error {
	return tx.exec("INSERT INTO picked SELECT ?, value FROM json_each(?)", bulk, idList(items))
}

// Picked lists the first of the items that a bulk has yet to reach.
func (s Snapshot) Picked(bulk queue.BulkID, limit int) ([]queue.ID, error) {
	return collect(rows(s.session, column[queue.ID], "SELECT item FROM picked WHERE bulk = ? ORDER BY item", bulk), limit)
}

// Unpick lets go of a bulk's items up to an id.
func (tx *Tx) Unpick(bulk queue.BulkID, upTo queue.ID) error {
	return tx.exec("DELETE FROM picked WHERE bulk = ? AND item <= ?", bulk, upTo)
}

// LastPickedWith is the newest item of the bulks that have yet to reach an item, or zero if none has picked it.
func (s Snapshot) LastPickedWith(item queue.ID) (last queue.ID, err error) {
	err = s.scan(`SELECT coalesce(max((SELECT max(item) FROM picked WHERE bulk = bulks.id)), 0) FROM bulks
		WHERE EXISTS (SELECT 1 FROM picked WHERE bulk = bulks.id AND item = ?)`, args{item}, &last)
	return last, err
}

// Page names some staged requests.
type Page int64

// Stage stores an import's next requests, and keeps the files of their bodies.
func (tx *Tx) Stage(bulk queue.BulkID, requests []byte, bodies []queue.Body) error {
	if err := tx.exec("INSERT INTO staged (bulk, requests) VALUES (?, ?)", bulk, requests); err != nil {
		return err
	}
	for _, body := range bodies {
		if body.File == "" {
			continue
		}
		if err := tx.exec("INSERT INTO staged_files SELECT ?, max(page) FROM staged", fileName(body)); err != nil {
			return err
		}
	}
	return nil
}

// Staged reads the next page that an import has yet to queue. The page is zero if there is none.
func (s Snapshot) Staged(bulk queue.BulkID, after Page) (page Page, requests []byte, err error) {
	const query = "SELECT page, requests FROM staged WHERE bulk = ? AND page > ? ORDER BY page"
	err = s.scan(query, args{bulk, after}, &page, &requests)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return page, requests, err
}

// Unstage deletes a page, and the files of its bodies that no item has.
func (tx *Tx) Unstage(page Page) error {
	files, err := collect(rows(tx.session, column[string], "SELECT body_file FROM staged_files WHERE page = ?", page), 0)
	if err != nil {
		return err
	}
	for _, table := range []string{"staged_files", "staged"} {
		if err := tx.exec("DELETE FROM "+table+" WHERE page = ?", page); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := tx.freeIfUnused(file); err != nil {
			return err
		}
	}
	return nil
}

// PutRef notes which item an import's ref has become.
func (tx *Tx) PutRef(bulk queue.BulkID, ref string, item queue.ID) error {
	return tx.exec("INSERT INTO staged_refs (bulk, ref, item) VALUES (?, ?, ?)", bulk, ref, item)
}

// Ref finds the item that an import's ref has become, or zero.
func (s Snapshot) Ref(bulk queue.BulkID, ref string) (item queue.ID, err error) {
	err = s.scan("SELECT coalesce((SELECT item FROM staged_refs WHERE bulk = ? AND ref = ?), 0)", args{bulk, ref}, &item)
	return item, err
}
