package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

// An item's columns come in two sets: what it is, which only an edit changes, and how it stands.
const (
	identityColumns = "kind, origin, tls, conditions, own_auth, job, label, method, url, subject, grp, resource, key, " +
		"at_most_once, created_at, owner"
	recordColumns = "state, reason, detail, attempts, claim, tried_at, next_at, expires_at, finished_at, " +
		"asleep, urged, may_have_arrived, offline, portal, accepted_seen, replaced_by, stays_paused, cause, failure"

	selectItems  = "SELECT id, behind, " + identityColumns + ", " + recordColumns + " FROM items "
	selectRecord = "SELECT " + recordColumns + " FROM items WHERE id = ?"
)

func identityFields(it *queue.Item) args {
	return args{
		(*string)(&it.Kind), (*string)(&it.Origin), &it.TLS, (*uint8)(&it.Conditions), &it.OwnAuth,
		&it.Job, &it.Label, &it.Method, &it.URL, &it.Subject,
		&it.Group, &it.Resource, &it.Key, &it.AtMostOnce, (*millis)(&it.CreatedAt), (*string)(&it.Owner),
	}
}

func recordFields(it *queue.Item) args {
	return args{
		(*string)(&it.State), (*string)(&it.Reason), &it.Detail, &it.Attempts, &it.Claim,
		(*millis)(&it.TriedAt), (*millis)(&it.NextAt), (*millis)(&it.ExpiresAt), (*millis)(&it.FinishedAt),
		&it.Delayed, &it.Urgent, &it.MayHaveArrived, &it.Offline, &it.Portal, &it.AcceptedSeen, (*int64)(&it.ReplacedBy),
		&it.StaysPaused, (*string)(&it.Failure.Cause), &it.Failure.Message,
	}
}

func itemFields(it *queue.Item) args {
	return slices.Concat(args{(*int64)(&it.ID), &it.Behind}, identityFields(it), recordFields(it))
}

// placeholders is "(?, ?, ?)" for a list of three columns.
func placeholders(columns string) string {
	return "(?" + strings.Repeat(", ?", strings.Count(columns, ",")) + ")"
}

var (
	insertItem = "INSERT INTO items (" + identityColumns + ", " + recordColumns + ") VALUES " +
		placeholders(identityColumns+","+recordColumns)
	updateRecord   = "UPDATE items SET (" + recordColumns + ") = " + placeholders(recordColumns) + " WHERE id = ?"
	updateIdentity = "UPDATE items SET (" + identityColumns + ") = " + placeholders(identityColumns) + " WHERE id = ?"
)

// Item reads one item as it is stored. The error for an unknown id is [queue.ErrNoItem].
func (s Snapshot) Item(id queue.ID) (queue.Item, error) {
	it, err := first(rows(s.session, itemFields, selectItems+"WHERE id = ?", id))
	if err != nil {
		return queue.Item{}, err
	}
	if it == nil {
		return queue.Item{}, fmt.Errorf("%w %s", queue.ErrNoItem, id)
	}
	return *it, nil
}

// Refresh rereads how an item stands, but not what it is. It reports false if the item is gone.
func (s Snapshot) Refresh(it *queue.Item) (found bool, err error) {
	if err = s.scan(selectRecord, args{int64(it.ID)}, recordFields(it)...); errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// ItemByKey finds the item that holds an idempotency key at a backend, or nil.
func (s Snapshot) ItemByKey(origin queue.Origin, key string) (*queue.Item, error) {
	return first(rows(s.session, itemFields,
		selectItems+"INDEXED BY items_key WHERE origin = ? AND key = ? AND key <> '' AND state <> 'cancelled'", origin, key))
}

// Items lists the items that match, in the order of their ids.
func (s Snapshot) Items(f queue.Filter) ([]queue.Item, error) {
	query, values := matching(selectItems, f)
	return collect(rows(s.session, itemFields, query, values...), f.Limit)
}

// IDs is [Snapshot.Items] for a list that reads only the items in view.
func (s Snapshot) IDs(f queue.Filter) ([]queue.ID, error) {
	query, values := matching("SELECT id FROM items ", f)
	return collect(rows(s.session, column[queue.ID], query, values...), f.Limit)
}

// matching reads one ordered run for each state, which SQLite merges without sorting.
func matching(selection string, f queue.Filter) (query string, values args) {
	where, order, values := " AND id > ?1", " ORDER BY id", args{f.After}
	if f.Newest {
		where, order, values = " AND id < ?1", " ORDER BY id DESC", args{cmp.Or(f.After, math.MaxInt64)}
	}
	narrow := func(test, value string) {
		if value != "" {
			values = append(values, value)
			where += " AND " + fmt.Sprintf(test, len(values))
		}
	}
	narrow("origin = ?%d", string(f.Origin))
	narrow("job = ?%d COLLATE NOCASE", f.Job)
	narrow("grp = ?%d", f.Group)
	narrow("cause = ?%d", string(f.Cause))
	narrow("kind <> ?%d", string(f.Except))
	narrow("instr(lower(concat_ws(' ', label, job, grp, method, url, subject, detail)), lower(?%d))", f.Search)

	narrow("owner = ?%d AND owner <> ''", string(f.Owner))
	index := "items_state"
	if f.Owner != "" {
		index = "items_owner"
	}
	var runs []string
	for _, state := range queue.AllStates {
		if len(f.States) == 0 || slices.Contains(f.States, state) {
			runs = append(runs, selection+"INDEXED BY "+index+" WHERE state = '"+string(state)+"'"+where)
		}
	}
	return strings.Join(runs, " UNION ALL ") + order, values
}

// LastID is the id of the newest item.
func (s Snapshot) LastID() (id queue.ID, err error) {
	err = s.scan("SELECT coalesce(max(id), 0) FROM items", nil, &id)
	return id, err
}

// LatestRun is the id of a job's newest run, or zero if it has none.
func (s Snapshot) LatestRun(job string) (id queue.ID, err error) {
	err = s.scan(`SELECT coalesce(max(id), 0) FROM items INDEXED BY items_runs
		WHERE job = ? AND job <> '' AND kind <> 'request'`, args{job}, &id)
	return id, err
}

// Insert adds an item, and sets its ID.
func (tx *Tx) Insert(it *queue.Item, payload queue.Payload) error {
	result, err := tx.result(insertItem, append(identityFields(it), recordFields(it)...)...)
	if err != nil {
		return err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return err
	}
	it.ID = queue.ID(id)
	if id > queue.MaxUnfinished { // there cannot be more items than ids
		if counts, err := tx.Counts(); err != nil {
			return err
		} else if counts.Unfinished() > queue.MaxUnfinished {
			return queue.Invalidf("the outbox is at its limit of 5,000,000 unfinished items")
		}
	}
	if err := tx.putPayload(it.ID, payload); err != nil {
		return err
	}
	return tx.join(*it)
}

// Update saves how an item stands. Finishing it frees its body file and lets the next of its group go.
func (tx *Tx) Update(it queue.Item) error {
	if err := tx.exec(updateRecord, append(recordFields(&it), it.ID)...); err != nil {
		return err
	}
	if !it.State.Finished() {
		return nil
	}
	tx.finished = append(tx.finished, it.ID)
	if it.State == queue.Cancelled {
		tx.cancelled = append(tx.cancelled, it.ID)
	}
	return tx.reorder(it)
}

// Rewrite saves an edit of an item, which may move it to other groups.
func (tx *Tx) Rewrite(old, edited queue.Item, payload queue.Payload) error {
	if err := tx.exec(updateIdentity, append(identityFields(&edited), edited.ID)...); err != nil {
		return err
	}
	if err := tx.replacePayload(edited.ID, payload); err != nil {
		return err
	}
	if err := tx.Update(edited); err != nil {
		return err
	}
	if err := tx.exec(markBehind, edited.ID); err != nil {
		return err
	}
	if err := tx.reorder(old); err != nil {
		return err
	}
	return tx.reorder(edited)
}
