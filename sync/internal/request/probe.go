package request

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

const probeTimeout = 4 * time.Second

// Probe sends a HEAD to the backend with the request's TLS options, and nothing else of it.
func (h *Handler) Probe(ctx context.Context, w work.Work) work.Probe {
	req, _, err := load(w)
	if err != nil {
		return work.Probe{} // let the attempt report it
	}
	target, err := queue.ParseURL(cmp.Or(w.Backend.Probe, string(w.Backend.Origin)+"/"))
	if err != nil {
		return work.Probe{Cause: err.Error()}
	}
	probe := queue.Request{Method: http.MethodHead, Header: http.Header{"Cache-Control": {"no-cache"}}, TLS: req.TLS}
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, timeoutError("no answer within "+text.About(probeTimeout)))
	defer cancel()
	result, err := h.exchange(ctx, outgoing{Request: probe, fresh: true}, target)
	if err != nil {
		return work.Probe{Cause: err.Error()}
	}
	return judgeProbe(attempt{exchange: result}, w.Backend.Probe != "")
}

// judgeProbe takes any answer but a portal's, unless the user named the URL: that one must succeed.
func judgeProbe(a attempt, named bool) work.Probe {
	_, forged := errors.AsType[*tls.CertificateVerificationError](a.err)
	switch {
	case forged:
		return work.Probe{Cause: a.cause(), Portal: "a wrong certificate"}
	case a.status == 0:
		return work.Probe{Cause: a.cause()}
	case a.interceptor() != "":
		return work.Probe{Cause: "it gives " + a.diversion() + ", as a captive portal would", Portal: a.quote(a.interceptor())}
	case named && a.status/100 != 2:
		return work.Probe{Cause: fmt.Sprintf("its probe URL answered %d", a.status)}
	}
	return work.Probe{}
}
