package request

import (
	"context"
	"net/http"
	"strings"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/credential"
	"github.com/outbox/outbox/sync/internal/work"
)

// Signer adds a credential to a request. It is asked each time that the request goes out.
type Signer interface {
	Sign(*http.Request)
	// Secrets lists what it adds that must never be stored or shown.
	Secrets() []string
}

type unsigned struct{}

func (unsigned) Sign(*http.Request) {}
func (unsigned) Secrets() []string  { return nil }

// tokenSigner sends a token in a header.
type tokenSigner struct {
	scheme queue.Scheme
	token  string
}

func (s tokenSigner) Sign(r *http.Request) { r.Header.Set(s.scheme.Header(), s.scheme.Value(s.token)) }

func (s tokenSigner) Secrets() []string {
	value := s.scheme.Value(s.token)
	return []string{value[strings.LastIndexByte(value, ' ')+1:], s.token}
}

// sendSignedIn sends a call with its backend's token.
// If a command's token is refused, it gets a new one and sends again.
func (c *Client) sendSignedIn(ctx context.Context, w work.Work, call Call) work.Outcome {
	token := c.Tokens.Get(ctx, w.Backend, nil)
	o := c.sendWithToken(ctx, w, call, token)
	if work.Is[work.Unauthorized](o) && token.Err == nil && w.Backend.Credential.Command != nil {
		if renewed := c.Tokens.Get(ctx, w.Backend, token); renewed != token {
			o = c.sendWithToken(ctx, w, call, renewed)
		}
	}
	if work.Is[work.Unauthorized](o) {
		o.Verdict, o.Cure = work.Unauthorized{Shared: true}, "sign in to it again, then retry"
	}
	return o
}

func (c *Client) sendWithToken(ctx context.Context, w work.Work, call Call, token *credential.Token) work.Outcome {
	if token.Err != nil {
		return c.withoutToken(ctx, w, call, token)
	}
	o := c.send(ctx, w, call, tokenSigner{w.Backend.Credential.Scheme, token.Value})
	if o.Response.Status != 0 && o.Response.Status != http.StatusUnauthorized {
		token.MarkAccepted()
	}
	return o
}

// withoutToken is the outcome of a call whose token could not be fetched.
func (c *Client) withoutToken(ctx context.Context, w work.Work, call Call, token *credential.Token) work.Outcome {
	if work.IsShortage(token.Err) {
		token.Discard()
		return work.Short(token.Err)
	}
	// Many token commands need the network themselves, and being offline is no reason to call the user.
	probe := c.probe(ctx, w.Backend, call.TLS)
	switch {
	case ctx.Err() != nil:
		return stoppedBeforeSending
	case probe.Failed():
		token.Discard()
		return work.Outcome{Verdict: work.Unreachable{}, What: probe.Cause + ", and " + token.Err.Error()}
	}
	what := "Outbox cannot sign in to " + w.Backend.Title() + ": " + token.Err.Error()
	if w.Backend.Credential.Command != nil {
		return work.Outcome{Verdict: work.NoToken{Cause: token.Err.Error()}, What: what}
	}
	// Asking a keyring again and again would put up one prompt after another.
	return work.Outcome{Verdict: work.Unauthorized{}, What: what}
}
