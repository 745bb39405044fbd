package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

// admitPage refuses what a browser marks as coming from a web page that may not use a relay.
//
// A relay URL is a secret, so there it refuses only a call that would be queued although the page sees it fail.
// A port is no secret, so there it refuses every call from such a page.
func (c *call) admitPage(relay queue.Relay) error {
	origin, site := c.r.Header.Get("Origin"), c.r.Header.Get("Sec-Fetch-Site")
	if relay.Allows(origin) {
		header := c.w.Header()
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
		header.Set("Vary", "Origin")
		return nil
	}
	scheme, _, _ := strings.Cut(strings.ToLower(origin), ":")
	fromPage := scheme == "http" || scheme == "https" || origin == "null"
	refused := fromPage && c.r.Header.Get("Sec-Fetch-Mode") == "cors"
	if c.backend != "" {
		refused = fromPage || site != "" && site != "none"
	}
	if refused {
		const cure = "allow its origin with 'outbox backend set --allow-origin'"
		return problem{http.StatusForbidden, "this web page may not use the relay: " + cure}
	}
	return nil
}

func (c *call) isPreflight(relay queue.Relay) bool {
	asks := c.r.Method == http.MethodOptions && c.r.Header.Get("Access-Control-Request-Method") != ""
	return asks && relay.Allows(c.r.Header.Get("Origin"))
}

func (c *call) answerPreflight() {
	header := c.w.Header()
	header.Set("Access-Control-Allow-Methods", strings.Join(slices.Concat(relayReads, relayWrites), ", "))
	header["Access-Control-Allow-Headers"] = c.r.Header.Values("Access-Control-Request-Headers")
	header.Set("Access-Control-Allow-Private-Network", "true")
	c.w.WriteHeader(http.StatusNoContent)
}

// exposeHeaders lets a page that is allowed read all the headers that have been set.
func (c *call) exposeHeaders() {
	header := c.w.Header()
	if header.Get("Access-Control-Allow-Origin") != "" {
		header.Set("Access-Control-Expose-Headers", strings.Join(slices.Sorted(maps.Keys(header)), ", "))
	}
}
