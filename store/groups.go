package store

import (
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// An item may be in two groups: the one that the user named, and that of the
// writes to its URL. It is behind while either has an older unfinished item,
// or it has a parent that is not done.
const (
	inGroup    = "INDEXED BY items_group WHERE grp <> '' AND finished_at IS NULL AND grp = "
	inResource = "INDEXED BY items_resource WHERE resource <> '' AND finished_at IS NULL AND resource = "

	markBehind = `UPDATE items AS it SET behind =
		EXISTS (SELECT 1 FROM items ` + inGroup + `it.grp AND id < it.id) OR
		EXISTS (SELECT 1 FROM items ` + inResource + `it.resource AND id < it.id) OR
		EXISTS (SELECT 1 FROM parents WHERE child = it.id AND NOT met)
		WHERE id `
)

func grouped(it queue.Item) bool { return it.Group != "" || it.Resource != "" }

// join puts new items in line behind the others of their groups.
func (t *transaction) join(items []queue.Item) error {
	var ids idList
	for _, it := range items {
		if grouped(it) {
			ids = append(ids, it.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return t.plain.exec(markBehind+inList, ids)
}

// leave lets the next in line go, in the groups of those of the items that have finished.
func (t *transaction) leave(records []recordRow) error {
	var last recordRow
	for _, it := range records {
		if !it.State.Finished() || it.Group == last.Group && it.Resource == last.Resource {
			continue
		}
		last = it
		if err := t.reorder(it.Item); err != nil {
			return err
		}
	}
	return nil
}

// reorder mends the groups that an item has left or entered. Only the first two
// of each can be wrong: the new head, and the one that it may have displaced.
func (t *transaction) reorder(it queue.Item) error {
	if !grouped(it) {
		return nil
	}
	type head struct {
		id     queue.ID
		origin queue.Origin
	}
	heads, err := collect(rows(t.plain, func(h *head) args { return args{&h.id, &h.origin} }, `
		SELECT * FROM (SELECT id, origin FROM items `+inGroup+`? ORDER BY id LIMIT 2) UNION ALL
		SELECT * FROM (SELECT id, origin FROM items `+inResource+`? ORDER BY id LIMIT 2)`, it.Group, it.Resource), 0)
	for _, h := range heads {
		t.touch(h.origin)
		if err := t.plain.exec(markBehind+"= ?", h.id); err != nil {
			return err
		}
	}
	return err
}

// Ahead finds the item that it waits behind, or nil. Of two, it prefers the one that needs the user.
func (s Snapshot) Ahead(it queue.Item) (*queue.Item, error) {
	return first(rows(s.session, itemFields, selectItems+`WHERE id < ? AND id IN (
		(SELECT min(id) FROM items `+inGroup+`?), (SELECT min(id) FROM items `+inResource+`?))
		ORDER BY state IN ('paused', 'failed') DESC, id`, it.ID, it.Group, it.Resource))
}

// Older lists the unfinished items before it in the group that the user named or, with none, in that of its URL.
func (s Snapshot) Older(it queue.Item) ([]queue.Item, error) {
	if it.Group != "" {
		return collect(rows(s.session, itemFields, selectItems+inGroup+"? AND id < ?", it.Group, it.ID), 0)
	}
	return collect(rows(s.session, itemFields, selectItems+inResource+"? AND id < ?", it.Resource, it.ID), 0)
}

// CancelCorrected cancels the failed PUTs to a resource that a newer PUT or DELETE has made pointless.
// It leaves those that others wait for, and a folder's uploads: two files of one name are not versions of each other.
func (tx *Tx) CancelCorrected(resource string, now time.Time) error {
	if resource == "" {
		return nil
	}
	type correction struct{ failed, newer queue.ID }
	corrections, err := collect(rows(tx.session, func(c *correction) args { return args{&c.failed, &c.newer} }, `
		SELECT id, (SELECT id FROM items `+inResource+`it.resource AND id > it.id
			AND method IN ('PUT', 'DELETE') ORDER BY id LIMIT 1) AS newer
		FROM items AS it INDEXED BY items_failed_put
		WHERE resource = ? AND state = 'failed' AND method = 'PUT' AND job = '' AND newer IS NOT NULL
			AND NOT EXISTS (SELECT 1 FROM parents WHERE parent = it.id)`, resource), 0)
	for _, c := range corrections {
		it, err := tx.Item(c.failed)
		if err != nil {
			return err
		}
		it.Replace(c.newer, now)
		if err := tx.Update(it); err != nil {
			return err
		}
	}
	return err
}
