package request

import (
	"context"
	"net/http"
	"strings"

	"github.com/outbox/outbox/sync/internal/credential"
	"github.com/outbox/outbox/sync/internal/work"
)

// Do sends a call to the work's backend, with that backend's credential unless it has its own.
// If a command's token is refused, it gets a new one and sends once more.
func (h *Handler) Do(ctx context.Context, w work.Work, call Call) work.Outcome {
	signIn := w.Backend.Credential
	if !signIn.IsSet() || call.Header[signIn.Scheme.Header()] != nil {
		return h.send(ctx, w, call)
	}
	token := h.Tokens.Get(ctx, w.Backend, nil)
	o := h.sendSigned(ctx, w, call, token)
	if o.Verdict == work.Unauthorized && token.Err == nil && signIn.Command != nil {
		if renewed := h.Tokens.Get(ctx, w.Backend, token); renewed != token {
			o = h.sendSigned(ctx, w, call, renewed)
		}
	}
	if o.Verdict == work.Unauthorized {
		o.SharedAuth, o.Cure = true, "sign in to it again, then retry"
	}
	return o
}

func (h *Handler) sendSigned(ctx context.Context, w work.Work, call Call, token *credential.Token) work.Outcome {
	if token.Err != nil {
		// Many token commands need the network themselves, and being offline is no reason to call the user.
		probe := h.probe(ctx, w.Backend, call.TLS)
		switch {
		case ctx.Err() != nil:
			return work.Outcome{Verdict: work.Interrupted, What: "Outbox stopped before sending it"}
		case probe != work.Probe{}:
			token.Void()
			return work.Outcome{Verdict: work.Unreachable, What: probe.Cause + ", and " + token.Err.Error()}
		}
		return work.Outcome{Verdict: work.Unauthorized, What: "Outbox cannot sign in to " + w.Backend.Title() + ": " + token.Err.Error()}
	}

	scheme := w.Backend.Credential.Scheme
	value := scheme.Value(token.Value)
	call.Header = call.Header.Clone()
	call.Header.Set(scheme.Header(), value)
	call.withheld = []string{value[strings.LastIndexByte(value, ' ')+1:], token.Value}
	o := h.send(ctx, w, call)
	if o.Status != 0 && o.Status != http.StatusUnauthorized {
		token.Worked()
	}
	return o
}
