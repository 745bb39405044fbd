package queue

import (
	"io"
	"slices"
)

// Selection picks the items to act on: those with the given ids or, with none, all that match the filter.
type Selection struct {
	IDs    []ID
	Filter Filter
}

// Edit is a change to queued requests.
type Edit struct {
	// Change is given each request as it is stored, without its body or idempotency key.
	Change func(*Draft) error
	// Given names the headers that Change sets. Only such credentials may follow a request to another host.
	Given []string

	Body     io.Reader // nil keeps the stored body
	BodySize int64
}

// Details is all that is known of one item.
type Details struct {
	Item
	Request Request // if it is one
	Body    Body
	History []Attempt
}

// Waited is how the items of a wait stand.
type Waited struct {
	Over    bool   // none of them will move without the user
	Trouble bool   // one needs the user, waits behind one that does, or was cancelled
	Items   []Item // those that were named
	Status  Status
}

// Masked returns the details with the request's secrets hidden, also where answers quote them.
func (d Details) Masked() Details {
	d.History = slices.Clone(d.History)
	for i, attempt := range d.History {
		d.History[i].Output = []byte(d.Request.Scrub(string(attempt.Output)))
	}
	d.Item = d.Item.Masked()
	d.Request.URL, d.Request.Header = d.URL, maskHeader(d.Request.Header, d.Request.Key)
	return d
}

// Masked returns the item with the secrets in its URL hidden.
func (it Item) Masked() Item {
	it.URL = MaskURL(it.URL)
	return it
}
