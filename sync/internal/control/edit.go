package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// Edit changes requests and tries them again, all or none. It returns how many it changed.
// What is uncertain or expired is tried again only if it was picked by id or by state.
func (c *Control) Edit(ctx context.Context, which queue.Selection, edit queue.Edit) (edited int, err error) {
	if edit.BodySize > queue.MaxBody {
		return 0, queue.ErrBodyTooLarge
	}
	spool := c.db.Spool()
	defer spool.Close()
	body, err := spool.Add(ctx, edit.Body)
	if err != nil {
		return 0, err
	}
	each := itemEdit{edit, body, len(which.IDs) == 0 && len(which.Filter.States) == 0}
	err = c.change(ctx, func(tx *store.Tx, now time.Time) error {
		return eachItem(tx, which, func(it queue.Item) error {
			if it.Kind != queue.KindRequest && len(which.IDs) == 0 {
				return nil
			}
			edited++
			return editOne(tx, it.ID, each, now)
		})
	})
	return edited, err
}

// itemEdit is an edit whose body has been stored.
type itemEdit struct {
	queue.Edit
	body     queue.Body
	sweeping bool // the user did not pick the items by id or by state
}

func editOne(tx *store.Tx, id queue.ID, edit itemEdit, now time.Time) error {
	old, err := tx.Item(id)
	switch {
	case err != nil:
		return err
	case old.Kind != queue.KindRequest:
		return queue.Invalidf("%s is not a request, so it cannot be edited", id)
	case old.State.Finished():
		return alreadyFinished(old)
	case old.State == queue.Running && old.AtMostOnce:
		return fmt.Errorf("%s is being sent, and at most once: wait for its result", id)
	}
	stored, err := tx.Payload(id)
	if err != nil {
		return err
	}
	request, err := queue.RequestOf(old, stored)
	if err != nil {
		return err
	}

	backend, err := tx.Backend(old.Origin)
	if err != nil {
		return err
	}
	d, keyHeaders := draftOf(old, request, backend, now)
	if d.body = stored.Body; edit.Body != nil {
		d.body = edit.body
	}
	if err := edit.Change(&d.Draft); err != nil {
		return err
	}
	if d.origin, err = d.Normalize(now); err != nil {
		return err
	}
	if err := d.guardCredentials(old, request, edit.Given); err != nil {
		return err
	}

	it := old
	it.Portal, it.MayHaveArrived = "", (old.MayHaveArrived || old.State == queue.Running) && d.URL == old.URL
	it.Retry(now)
	if it.Key, err = d.freeKey(tx, id); err != nil {
		return err
	}
	if it.Key == "" && d.sameAs(old, stored.Body) {
		it.Key, d.Key = old.Key, request.Key
		maps.Copy(d.Header, keyHeaders)
	} else {
		d.Key = cmp.Or(it.Key, d.newKey())
	}
	payload, err := d.apply(&it, now)
	if err != nil {
		return err
	}
	// Mending a whole backend is no decision to repeat what may have happened, or to send what has expired.
	if edit.sweeping && (old.Reason == queue.Expired || old.Reason == queue.Uncertain) {
		it.Stop(old.State, old.Reason, old.Detail)
		it.Attempts, it.ExpiresAt = old.Attempts, old.ExpiresAt
	}
	if err := tx.Rewrite(old, it, payload); err != nil {
		return err
	}
	if err := urgeBackend(tx, it.Origin, now); err != nil {
		return err
	}
	return displace(tx, it, d.Replace, now)
}

// draftOf turns a stored request back into a draft, with its key and the headers that carry it taken out.
func draftOf(it queue.Item, request queue.Request, backend queue.Backend, now time.Time) (checkedDraft, http.Header) {
	d := queue.Draft{Request: request, Label: it.Label, Group: it.Group, AtMostOnce: it.AtMostOnce}
	d.Key, d.Header = "", http.Header{}
	keyHeaders := http.Header{}
	for name, values := range request.Header {
		if name == queue.DefaultKeyHeader || strings.EqualFold(name, backend.KeyHeader) {
			keyHeaders[name] = values
		} else {
			d.Header[name] = slices.Clone(values)
		}
	}
	if it.Reason == queue.Scheduled {
		d.NotBefore = it.NextAt
	}
	if it.ExpiresAt.After(now) {
		d.Expires = it.ExpiresAt
	}
	return checkedDraft{Draft: d}, keyHeaders
}

// freeKey is the key that the edit chose, if no other item holds it.
func (d checkedDraft) freeKey(tx *store.Tx, own queue.ID) (string, error) {
	backend, err := tx.Backend(d.origin)
	if err != nil {
		return "", err
	}
	key, err := d.chosenKey(backend.KeyHeader)
	if err != nil || key == "" {
		return "", err
	}
	twin, err := tx.ItemByKey(d.origin, key)
	if twin != nil && twin.ID != own {
		return "", keyTaken(*twin)
	}
	return key, err
}

// guardCredentials keeps a secret from following its request to a host that it was not given for.
func (d checkedDraft) guardCredentials(old queue.Item, request queue.Request, given []string) error {
	if d.origin.Hostname() == old.Origin.Hostname() {
		return nil
	}
	for name, values := range request.Header {
		if queue.IsCredential(name) && slices.Equal(d.Header[name], values) && !slices.Contains(given, name) {
			return queue.Invalidf("the %s header of %s was given for %s: give it again to send it to %s, or remove it",
				name, old.ID, old.Origin.Hostname(), d.origin.Hostname())
		}
	}
	return nil
}
