// Package request is the handler for HTTP requests.
package request

import (
	"context"
	"net/url"
	"sync"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// Handler sends requests. The zero value is ready to use.
type Handler struct {
	mu         sync.Mutex
	transports transports
}

// Attempt sends the request once, following only the redirects that are safe.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	req, target, err := load(w)
	if err != nil {
		return unsendable(err)
	}
	req.AddKey(w.Backend)
	out := outgoing{Request: req, body: w.Payload.Body, fresh: w.Item.AtMostOnce, progress: w.Progress}
	facts := attempt{request: req, backend: w.Backend.Title(), triedBefore: w.Item.MayHaveArrived}
	for range maxRedirects + 1 {
		if facts.exchange, err = h.exchange(ctx, out, target); err != nil {
			return unsendable(err)
		}
		if target = facts.location; !facts.follows() {
			break
		}
	}
	if facts.interceptor() != "" && !facts.accepted() {
		facts.portal = h.Probe(ctx, w).Portal
		facts.interrupted = ctx.Err() != nil
	}
	return classify(facts, w.Now())
}

func load(w work.Work) (queue.Request, *url.URL, error) {
	req, err := queue.RequestOf(w.Item, w.Payload)
	if err != nil {
		return req, nil, err
	}
	target, err := queue.ParseURL(req.URL)
	return req, target, err
}

func unsendable(err error) work.Outcome {
	return work.Outcome{Verdict: work.Rejected, What: "It cannot be sent: " + err.Error(), Cure: "edit the request, or cancel it"}
}
