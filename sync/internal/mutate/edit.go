package mutate

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/store"
)

// Edit is a change to requests, whose new body has been stored.
type Edit struct {
	queue.Edit
	Stored queue.Body
	// Sweeping means that the user did not pick the items by id or by state.
	// That is no decision to repeat what may have taken effect, or to send what has expired.
	Sweeping bool
}

// Apply changes one request, and has it tried again.
func (e Edit) Apply(tx *store.Tx, id queue.ID, now time.Time) error {
	old, err := loadRequest(tx, id)
	if err != nil {
		return err
	}
	r := old.editable(now)
	if e.Body != nil {
		r.Stored = e.Stored
	}
	if err := e.Change(&r.Draft); err != nil {
		return err
	}
	if r.Origin, err = r.Normalize(now); err != nil {
		return err
	}
	if err := r.dropUnusedNames(tx, id); err != nil {
		return err
	}
	if err := old.guardCredentials(r, e.Given); err != nil {
		return err
	}

	it := old.item
	it.Portal, it.MayHaveArrived = "", (it.MayHaveArrived || it.State == queue.Running) && r.URL == old.request.URL
	backend, err := tx.Intake(r.Origin)
	if err != nil {
		return err
	}
	if it.Key, err = old.rekey(tx, &r, backend); err != nil {
		return err
	}
	payload, err := r.assign(&it, backend)
	if err != nil {
		return err
	}
	it.Retry(now)
	it.TakeOptions(r.Options, now)
	if was := old.item; e.Sweeping && (was.Reason == queue.Expired || was.Reason == queue.Uncertain) {
		it.Stop(was.State, was.Reason, was.Detail)
		it.Attempts, it.ExpiresAt, it.Failure = was.Attempts, was.ExpiresAt, was.Failure
	}
	if err := tx.Rewrite(old.item, it, old.body, payload); err != nil {
		return err
	}
	if err := checkParents(tx, id, now); err != nil {
		return err
	}
	if err := retryBackend(tx, it.Origin, now); err != nil {
		return err
	}
	return cancelSuperseded(tx, it, r.Replace, now)
}

// storedRequest is a request as it was before an edit.
type storedRequest struct {
	item       queue.Item
	request    queue.Request // less keyHeaders
	keyHeaders http.Header   // those that carry its idempotency key
	body       queue.Body
}

func loadRequest(tx *store.Tx, id queue.ID) (storedRequest, error) {
	it, err := tx.Item(id)
	switch {
	case err != nil:
		return storedRequest{}, err
	case it.Kind != queue.KindRequest:
		return storedRequest{}, queue.Invalidf("%s is not a request, so it cannot be edited", id)
	case it.State.Finished():
		return storedRequest{}, AlreadyFinished(it)
	case it.State == queue.Running && it.AtMostOnce:
		return storedRequest{}, fmt.Errorf("%s is being sent, and at most once: wait for its result", id)
	}
	payload, payloadErr := tx.Payload(id)
	backend, backendErr := tx.Intake(it.Origin)
	request, requestErr := queue.RequestOf(it, payload)
	old := storedRequest{it, request, http.Header{}, payload.Body}
	for name, values := range request.Header {
		if name == queue.DefaultKeyHeader || strings.EqualFold(name, backend.KeyHeader) {
			old.keyHeaders[name] = values
			delete(request.Header, name)
		}
	}
	return old, cmp.Or(payloadErr, backendErr, requestErr)
}

// editable turns the request back into a draft, with no idempotency key.
func (old storedRequest) editable(now time.Time) Request {
	it, r := old.item, Request{Stored: old.body}
	r.Request, r.Options = old.request, queue.Options{Label: it.Label, Group: it.Group, AtMostOnce: it.AtMostOnce}
	r.Owner = it.Owner
	r.Key, r.Header, r.Uses = "", r.Header.Clone(), maps.Clone(r.Uses)
	if it.Reason == queue.Scheduled {
		r.NotBefore = it.NextAt
	}
	if it.ExpiresAt.After(now) {
		r.Expires = it.ExpiresAt
	}
	return r
}

// rekey gives the edited request its idempotency key: the one that the edit chose, the old one if a server would see
// the same request, or else a new one. It returns the key if a user chose it, now or before.
func (old storedRequest) rekey(tx *store.Tx, r *Request, backend store.Intake) (string, error) {
	chosen, holder, err := r.chosenKey(tx, backend.KeyHeader)
	switch {
	case err != nil:
		return "", err
	case holder != nil && holder.ID != old.item.ID:
		return "", keyTaken(*holder)
	case chosen == "" && r.sameAs(old.request, old.body):
		r.Key = old.request.Key
		maps.Copy(r.Header, old.keyHeaders)
		return old.item.Key, nil
	}
	r.Key = cmp.Or(chosen, r.newKey())
	return r.Owner.Own(chosen), nil
}

// guardCredentials keeps a secret from following its request to a host that it was not given for.
func (old storedRequest) guardCredentials(edited Request, given []string) error {
	from, to := old.item.Origin.Hostname(), edited.Origin.Hostname()
	if from == to {
		return nil
	}
	for name, values := range old.request.Header {
		if secret.IsCredential(name) && slices.Equal(edited.Header[name], values) && !slices.Contains(given, name) {
			return queue.Invalidf("the %s header of %s was given for %s: give it again to send it to %s, or remove it",
				name, old.item.ID, from, to)
		}
	}
	return nil
}
