package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/app/internal/wire"
	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/intake"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

func (c *call) postItems() error {
	drafts, isArray, err := intake.Call(c, c.r.ContentLength, time.Now())
	if err != nil {
		return err
	}
	ids, err := c.outbox.Items.EnqueueAll(c.ctx, drafts)
	switch {
	case err != nil:
		return err
	case isArray:
		c.acceptAll(ids)
	default:
		c.accept(ids[0])
	}
	return nil
}

var relayMethods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func (c *call) relay() error {
	key, target := strings.TrimPrefix(c.r.RequestURI, config.RelayPath), ""
	// What follows the key starts with one of these, so it cannot add to the origin's host.
	if at := strings.IndexAny(key, "/?"); at >= 0 {
		key, target = key[:at], key[at:]
	}
	origin, err := c.outbox.Backends.RelayOrigin(c.ctx, key)
	switch {
	case err != nil:
		return err
	case origin == "":
		return problem{http.StatusNotFound, "no backend has that relay key: 'outbox backend list --reveal' shows the relay URLs"}
	case !slices.Contains(relayMethods, c.r.Method):
		return c.refuseMethod(relayMethods, "the relay queues writes to send later, so it cannot answer a "+c.r.Method+
			", whose caller needs the server's answer now: send that to the server itself")
	case strings.Contains(target, "#"):
		return queue.Invalidf("the path or query holds a #: write it as %%23")
	case len(c.r.Trailer) > 0:
		return queue.Invalidf("the request has trailers, which Outbox cannot send: make them headers")
	}

	header := c.r.Header.Clone()
	if queue.DropHopHeaders(header); header["User-Agent"] == nil {
		header.Set("User-Agent", "") // keeps out Outbox's own
	}
	ids, err := c.outbox.Items.Enqueue(c.ctx, queue.Draft{
		Request: queue.Request{Method: c.r.Method, URL: string(origin) + target, Header: header},
		Body:    c, BodySize: c.r.ContentLength,
	})
	if err == nil {
		c.accept(ids[0])
	}
	return err
}

func (c *call) accept(id queue.ID) {
	c.w.Header().Set("Location", "/v1/items/"+id.String())
	reply(c, http.StatusAccepted, c.queued([]queue.ID{id})[0])
}

// acceptAll answers a page at a time, so that memory does not grow with the call.
func (c *call) acceptAll(ids []queue.ID) {
	c.start(http.StatusAccepted, "application/json")
	c.write([]byte("["))
	separator := ""
	for page := range slices.Chunk(ids, maxPage) {
		for _, it := range c.queued(page) {
			c.write([]byte(separator))
			writeJSON(c, it, "")
			separator = ", "
		}
	}
	c.write([]byte("]\n"))
}

// queued describes items that have been committed. It cannot fail, since a caller
// that saw an error would send them again: one that cannot be read is given as it was queued.
func (c *call) queued(ids []queue.ID) []wire.Item {
	items, _ := c.outbox.Items.Get(c.ctx, ids...)
	described := make([]wire.Item, len(ids))
	for i, id := range ids {
		it := view.Item{ID: id, Kind: queue.KindRequest, State: queue.Pending}
		if len(items) > 0 && items[0].ID == id {
			it, items = items[0], items[1:]
		}
		described[i] = wire.NewItem(it)
	}
	return described
}
