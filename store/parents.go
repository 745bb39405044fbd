package store

import (
	"slices"

	"github.com/outbox/outbox/internal/queue"
)

// AddParent makes an item wait until an older one is done.
func (tx *Tx) AddParent(child, parent queue.ID) error {
	if err := tx.exec("INSERT OR IGNORE INTO parents VALUES (?, ?, 0)", child, parent); err != nil {
		return err
	}
	return tx.exec(markBehind+"= ?", child)
}

// EndWaitFor lets a child go on without waiting any longer for one of its parents.
func (tx *Tx) EndWaitFor(child, parent queue.ID) error {
	if err := tx.exec("UPDATE parents SET met = 1 WHERE child = ? AND parent = ?", child, parent); err != nil {
		return err
	}
	if err := tx.touchEach("SELECT origin FROM items WHERE id = ?", child); err != nil {
		return err
	}
	return tx.exec(markBehind+"= ?", child)
}

// AwaitedParents lists the parents that an item still waits for. Some may be finished, or gone.
func (s Snapshot) AwaitedParents(child queue.ID) ([]queue.ID, error) {
	return collect(rows(s.session, column[queue.ID], "SELECT parent FROM parents WHERE child = ? AND NOT met", child), 0)
}

// AwaitedParent finds a parent that an item waits for, or nil. It prefers one that needs the user.
func (s Snapshot) AwaitedParent(child queue.ID) (*queue.Item, error) {
	return first(rows(s.session, itemFields, selectItems+`
		WHERE id IN (SELECT parent FROM parents WHERE child = ? AND NOT met)
		ORDER BY state IN ('paused', 'failed') DESC, id`, child))
}

// Relatives lists all of an item's parents, and its first hundred children.
func (s Snapshot) Relatives(id queue.ID) (parents, children []queue.ID, err error) {
	parents, err = collect(rows(s.session, column[queue.ID], "SELECT parent FROM parents WHERE child = ?", id), 0)
	if err != nil {
		return nil, nil, err
	}
	children, err = collect(rows(s.session, column[queue.ID], "SELECT child FROM parents WHERE parent = ?", id), 100)
	slices.Sort(children)
	return parents, children, err
}

// ChildrenOfFinished lists the items that wait for one which this transaction has finished since the last call.
func (tx *Tx) ChildrenOfFinished() ([]queue.ID, error) {
	finished := tx.finished[tx.childrenSeen:]
	if len(finished) == 0 {
		return nil, nil
	}
	tx.childrenSeen = len(tx.finished)
	children, err := collect(rows(tx.session, column[queue.ID],
		"SELECT child FROM json_each(?) CROSS JOIN parents ON parents.parent = value AND met = 0", finished), 0)
	slices.Sort(children)
	return slices.Compact(children), err
}
