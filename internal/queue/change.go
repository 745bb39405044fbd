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

// Errand is a command on its way into the queue.
type Errand struct {
	Task
	Label, Group string
	Replace      bool
}

// Check refuses an errand that could not work on any machine.
func (e Errand) Check() error {
	switch {
	case len(e.Label) > maxName || len(e.Group) > maxName:
		return Invalidf("the label or group is longer than the limit of 1 KiB")
	case e.Replace && e.Group == "":
		return Invalidf("--replace needs a --group")
	}
	return e.Task.Check()
}

// Details is all that is known of one item.
type Details struct {
	Item
	Request Request // if it is one
	Task    Task    // if it is a command, or a run of a job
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

// Masked returns the details with their secrets hidden, also where answers quote them.
func (d Details) Masked() Details {
	d.History = slices.Clone(d.History)
	scrub := d.Request.Scrub
	if d.Task.Command != nil {
		scrub = d.Task.Command.Scrub
	} else if d.Task.Export != nil {
		scrub = Request{URL: d.Task.Export.To}.Scrub
	}
	for i, attempt := range d.History {
		d.History[i].Output = []byte(scrub(string(attempt.Output)))
	}
	d.Item, d.Task = d.Item.Masked(), d.Task.Masked()
	d.Request.URL, d.Request.Header = d.URL, maskHeader(d.Request.Header, d.Request.Key)
	return d
}

// Masked returns the item with the secrets in its URL hidden.
func (it Item) Masked() Item {
	it.URL = MaskURL(it.URL)
	return it
}
