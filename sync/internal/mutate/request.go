package mutate

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// Request is a valid draft whose body has been stored.
type Request struct {
	queue.Draft
	Origin queue.Origin
	Stored queue.Body

	// These are set if a job queues it.
	Job        string
	Conditions queue.Conditions
}

// InsertRequest adds a request. If an item has its idempotency key already, that item's id is returned.
func InsertRequest(tx *store.Tx, r Request, now time.Time) (queue.ID, error) {
	backend, err := tx.Intake(r.Origin)
	if err != nil {
		return 0, err
	}
	key, twin, err := r.chosenKey(tx, backend.KeyHeader)
	if err != nil {
		return 0, err
	}
	if twin != nil {
		return twin.ID, repeat(tx, *twin, r, now)
	}
	r.Key = cmp.Or(key, r.newKey())
	it := queue.Item{Lane: queue.Lane{Conditions: r.Conditions}, Job: r.Job, Key: key}
	payload, err := r.assign(&it)
	if err != nil {
		return 0, err
	}
	err = insert(tx, &it, r.Options, payload, backend, now)
	return it.ID, err
}

// chosenKey is the idempotency key that the caller gave, as an option or in a header, and the item that holds it.
func (r Request) chosenKey(tx *store.Tx, backendsHeader string) (key string, holder *queue.Item, err error) {
	inHeader := cmp.Or(r.Header.Get(backendsHeader), r.Header.Get(queue.DefaultKeyHeader))
	key = cmp.Or(r.Key, inHeader)
	if key == "" {
		return "", nil, nil
	}
	if inHeader != "" && inHeader != key {
		return "", nil, queue.Invalidf("%s and the request's own header give different keys", queue.Field("idempotency-key"))
	}
	holder, err = tx.ItemByKey(r.Origin, key)
	return key, holder, err
}

// newKey makes a key for the methods that are not safe to repeat without one.
func (r Request) newKey() string {
	if r.Method == http.MethodPost || r.Method == http.MethodPatch {
		return uuid.NewString()
	}
	return ""
}

// sameAs reports whether a server would take r for the stored request.
func (r Request) sameAs(it queue.Item, body queue.Body) bool {
	return r.Method == it.Method && r.URL == it.URL && bytes.Equal(r.Stored.Sum, body.Sum)
}

// assign writes the request into its item, and returns its payload.
func (r Request) assign(it *queue.Item) (queue.Payload, error) {
	it.Kind, it.Origin, it.TLS, it.OwnAuth = queue.KindRequest, r.Origin, r.TLS.Fingerprint(), queue.OwnAuth(r.Header)
	it.Method, it.URL, it.Resource = r.Method, r.URL, r.Resource()
	spec, err := r.Spec()
	return queue.Payload{Spec: spec, Body: r.Stored}, err
}

// repeat handles a request whose key an earlier item holds.
func repeat(tx *store.Tx, first queue.Item, r Request, now time.Time) error {
	payload, err := tx.Payload(first.ID)
	switch {
	case err != nil:
		return err
	case !r.sameAs(first, payload.Body):
		return keyTaken(first)
	case first.State.NeedsUser():
		return Retry(tx, first, now)
	}
	return nil
}

func keyTaken(by queue.Item) error {
	return queue.Invalidf("the idempotency key belongs to %s, which is a different request", by.ID)
}
