package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

// printFirstRequest is job add --dry-run.
func (c *cli) printFirstRequest(ctx context.Context, job task.Job, reveal bool) error {
	r, body, err := c.outbox.Jobs.FirstRequest(ctx, job)
	if err != nil {
		return err
	}
	if body == nil {
		c.say("nothing was added, and the source has no whole record to send yet")
		return nil
	}
	if !reveal {
		r.URL, r.Header = secret.MaskURL(r.URL), secret.MaskHeader(r.Header, "")
	}
	var request strings.Builder
	fmt.Fprintln(&request, r.Method, r.URL)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			fmt.Fprintf(&request, "%s: %s\n", name, value)
		}
	}
	fmt.Fprintf(&request, "\n%s\n", strings.TrimSuffix(string(body), "\n"))
	c.say("nothing was added or sent; a real request also has an idempotency key, and its backend's credential")
	_, err = fmt.Fprint(c.out, text.Block(request.String()))
	return err
}
