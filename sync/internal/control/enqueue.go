package control

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// Enqueue queues requests, all or none. When it returns their ids, they are on the disk.
func (c *Control) Enqueue(ctx context.Context, drafts ...queue.Draft) ([]queue.ID, error) {
	return c.EnqueueAll(ctx, func(yield func(queue.Draft, error) bool) {
		for _, draft := range drafts {
			if !yield(draft, nil) {
				return
			}
		}
	})
}

// EnqueueAll is [Control.Enqueue] for more requests than memory would hold. It reads them all
// before it locks the database, so a slow source holds nobody up. An error from drafts queues none.
func (c *Control) EnqueueAll(ctx context.Context, drafts iter.Seq2[queue.Draft, error]) ([]queue.ID, error) {
	batch := batch{spool: c.db.Spool()}
	defer batch.close()
	for draft, err := range drafts {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if err := batch.add(ctx, draft, c.now()); err != nil {
			return nil, draft.Place.Blame(err)
		}
	}

	ids := make([]queue.ID, 0, batch.count)
	err := c.change(ctx, func(tx *store.Tx, now time.Time) error {
		return batch.each(func(draft checkedDraft) error {
			id, err := insertRequest(tx, draft, now)
			ids = append(ids, id)
			return draft.Place.Blame(err)
		})
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// checkedDraft is a valid draft whose body has been stored.
type checkedDraft struct {
	queue.Draft
	origin queue.Origin
	body   queue.Body
}

func insertRequest(tx *store.Tx, d checkedDraft, now time.Time) (queue.ID, error) {
	backend, err := tx.Intake(d.origin)
	if err != nil {
		return 0, err
	}
	it := queue.Item{CreatedAt: now, AcceptedSeen: backend.Accepted}
	if it.Key, err = d.chosenKey(backend.KeyHeader); err != nil {
		return 0, err
	}
	if it.Key != "" {
		if twin, err := tx.ItemByKey(d.origin, it.Key); err != nil {
			return 0, err
		} else if twin != nil {
			return twin.ID, repeat(tx, *twin, d, now)
		}
	}
	d.Key = cmp.Or(it.Key, d.newKey())
	it.MakeDue(now)
	payload, err := d.apply(&it, now)
	if err != nil {
		return 0, err
	}
	if err := tx.Insert(&it, payload); err != nil {
		return 0, err
	}
	if backend.Out {
		if err := tx.CheckOutage(it.Origin, now, false); err != nil {
			return 0, err
		}
	}
	return it.ID, displace(tx, it, d.Replace, now)
}

// chosenKey is the idempotency key that the caller gave, as an option or in a header.
func (d checkedDraft) chosenKey(backendsHeader string) (string, error) {
	inHeader := cmp.Or(d.Header.Get(backendsHeader), d.Header.Get(queue.DefaultKeyHeader))
	if d.Key != "" && inHeader != "" && d.Key != inHeader {
		return "", queue.Invalidf("--idempotency-key and the request's own header give different keys")
	}
	return cmp.Or(d.Key, inHeader), nil
}

// newKey makes a key for the methods that are not safe to repeat without one.
func (d checkedDraft) newKey() string {
	if d.Method == http.MethodPost || d.Method == http.MethodPatch {
		return uuid.NewString()
	}
	return ""
}

// sameAs reports whether a server would take the draft for the stored request.
func (d checkedDraft) sameAs(it queue.Item, body queue.Body) bool {
	return d.Method == it.Method && d.URL == it.URL && bytes.Equal(d.body.Sum, body.Sum)
}

// apply writes the draft into its item, and returns its payload.
func (d checkedDraft) apply(it *queue.Item, now time.Time) (queue.Payload, error) {
	it.Kind, it.Route, it.OwnAuth = queue.KindRequest, queue.Route{Origin: d.origin, TLS: d.TLS.Fingerprint()}, queue.OwnAuth(d.Header)
	it.Method, it.URL, it.Resource = d.Method, d.URL, d.Resource()
	it.TakeOptions(d.Draft, now)
	spec, err := d.Spec()
	return queue.Payload{Spec: spec, Body: d.body}, err
}

// repeat handles a request whose key an earlier item holds.
func repeat(tx *store.Tx, first queue.Item, d checkedDraft, now time.Time) error {
	payload, err := tx.Payload(first.ID)
	switch {
	case err != nil:
		return err
	case !d.sameAs(first, payload.Body):
		return keyTaken(first)
	case first.State.NeedsUser():
		return retry(tx, first, now)
	}
	return nil
}

func keyTaken(by queue.Item) error {
	return queue.Invalidf("the idempotency key belongs to %s, which is a different request", by.ID)
}

// displace cancels the older items that it makes pointless.
func displace(tx *store.Tx, it queue.Item, replaces bool, now time.Time) error {
	if replaces {
		older, err := tx.Older(it)
		if err != nil {
			return err
		}
		for _, old := range older {
			if err := replace(tx, old, it.ID, now); err != nil {
				return err
			}
		}
	}
	return tx.CancelCorrected(it.Resource, now)
}

// replace cancels an item in favour of a newer one. One that is running may yet succeed; if not, it goes then.
func replace(tx *store.Tx, old queue.Item, by queue.ID, now time.Time) error {
	if old.State == queue.Running {
		old.ReplacedBy = by
	} else {
		old.Replace(by, now)
	}
	return tx.Update(old)
}
