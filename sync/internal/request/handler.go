package request

import (
	"context"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/work"
)

// Handler is the handler for the requests that users queue.
type Handler struct{ Client *Client }

// Traits implements [work.Handler].
func (Handler) Traits() queue.Traits {
	return queue.Traits{
		Policy: queue.RequestPolicy, Pool: queue.BackendPool, Wording: queue.AsSent,
		Revived: true, Signed: true, Stateless: true,
	}
}

// Attempt sends a request item.
func (h Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	call, err := Load(w)
	if err != nil {
		return Unsendable(err)
	}
	return h.Client.Send(ctx, w, call)
}

// Load reads the call that a request item stands for.
func Load(w work.Work) (Call, error) {
	req, err := queue.RequestOf(w.Item, w.Payload)
	req.AddKey(w.Backend)
	return Call{Request: req, Body: Stored(w.Payload.Body)}, err
}
