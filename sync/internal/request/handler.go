// Package request is the handler for HTTP requests.
package request

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/credential"
	"github.com/outbox/outbox/sync/internal/work"
)

// Handler sends requests.
type Handler struct {
	Tokens credential.Tokens

	mu         sync.Mutex
	transports transports
}

// Call is one request, sent on behalf of some work.
type Call struct {
	queue.Request
	Body queue.Body
	// Read, if it is set, is given the body of a 2xx. The call counts as broken off if it fails.
	Read func(io.Reader) error

	withheld []string // secrets that must not be stored, even if the answer quotes them
}

// Load reads the call that a request item stands for.
func Load(w work.Work) (Call, error) {
	req, err := queue.RequestOf(w.Item, w.Payload)
	req.AddKey(w.Backend)
	return Call{Request: req, Body: w.Payload.Body}, err
}

// Attempt sends a request item.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	call, err := Load(w)
	if err != nil {
		return Unsendable(err)
	}
	return h.Do(ctx, w, call)
}

// send sends a call once, following only the redirects that are safe.
func (h *Handler) send(ctx context.Context, w work.Work, call Call) work.Outcome {
	target, err := queue.ParseURL(call.URL)
	if err != nil {
		return Unsendable(err)
	}
	out := outgoing{Call: call, fresh: w.Item.AtMostOnce, progress: w.Progress}
	facts := attempt{request: call.Request, backend: w.Backend.Title(), triedBefore: w.Item.MayHaveArrived}
	for range maxRedirects + 1 {
		if facts.exchange, err = h.exchange(ctx, out, target); err != nil {
			return Unsendable(err)
		}
		if target = facts.location; !facts.follows() {
			break
		}
	}
	for _, secret := range call.withheld {
		facts.body = bytes.ReplaceAll(facts.body, []byte(secret), []byte(queue.Mask))
	}
	if facts.interceptor() != "" && !facts.accepted() {
		facts.portal = h.probe(ctx, w.Backend, call.TLS).Portal
		facts.interrupted = ctx.Err() != nil
	}
	return classify(facts, w.Now())
}

// Unsendable is the outcome of a request that could not even be started.
func Unsendable(err error) work.Outcome {
	return work.Reject("It cannot be sent: "+err.Error(), "edit the request, or cancel it")
}
