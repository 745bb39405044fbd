package request

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

// attempt holds the facts from which an outcome is decided.
type attempt struct {
	exchange
	request     queue.Request
	backend     string // its title
	triedBefore bool   // an earlier try may have arrived
	portal      string // what answered the probe, where this answer looked like a portal's
}

// classify decides what an attempt means. It is the table in docs/retries.md.
func classify(a attempt, now time.Time) work.Outcome {
	o := a.decide(now)
	o.Status, o.Output, o.Truncated = a.status, a.body[:min(len(a.body), queue.MaxOutput)], len(a.body) > queue.MaxOutput
	return o
}

func (a attempt) decide(now time.Time) work.Outcome {
	answered := fmt.Sprintf("%s answered %d", a.backend, a.status)
	gone := a.status == http.StatusNotFound || a.status == http.StatusGone
	unmet := a.status/100 == 2 && !bytes.Contains(a.body, []byte(a.request.Expect))
	cutShort := a.status == 0 || (unmet || a.needsBody) && a.err != nil

	switch {
	case a.interrupted && (cutShort || a.interceptor() != ""):
		return work.Outcome{Verdict: work.Interrupted, What: "Outbox stopped while sending it", MayHaveArrived: a.connected}
	case a.status == 0 && (!a.connected || refusedCertificate(a.err)):
		return work.Outcome{Verdict: work.Unreachable, What: a.cause()}
	case cutShort:
		what := fmt.Sprintf("%s gave no whole answer (%s), so it may have arrived", a.backend, a.cause())
		return work.Outcome{Verdict: work.Retry, What: what, MayHaveArrived: true}
	case unmet:
		return a.rejected(answered + " without the expected text")
	case a.accepted():
		return work.Outcome{Verdict: work.Done, What: answered}
	case gone && a.request.Method == http.MethodDelete && a.triedBefore:
		return work.Outcome{Verdict: work.Done, What: answered + ", so an earlier try had deleted it"}
	case a.portal != "":
		return work.Outcome{
			Verdict: work.Unreachable, Portal: a.portal, MayHaveArrived: true,
			What: "It got " + a.diversion() + ", as from a captive portal", Cure: "sign in to the network",
		}
	case a.status == http.StatusUnauthorized:
		return work.Outcome{Verdict: work.Unauthorized, What: answered + a.words(), Cure: "give it valid credentials, then retry"}
	case a.location != nil:
		return work.Outcome{
			Verdict: work.Uncertain, MayHaveArrived: true,
			What: a.backend + " gave " + a.diversion(), Cure: "check whether it arrived, then retry or cancel it",
		}
	case a.retryable():
		return a.retry(answered, now)
	}
	return a.rejected(answered)
}

func (a attempt) accepted() bool {
	return a.status/100 == 2 || slices.Contains(a.request.OKOn, a.status)
}

func (a attempt) retryable() bool {
	switch a.status {
	case http.StatusRequestTimeout, http.StatusLocked, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return a.header.Get("Retry-After") != "" || quotaSpent(a.header)
	case http.StatusConflict:
		return a.header.Get("Retry-After") != ""
	}
	return a.status/100 == 5 && a.status != http.StatusInsufficientStorage
}

// mayHaveActed reports whether the server failed in a way that can come after doing the work.
func (a attempt) mayHaveActed() bool {
	return a.status/100 == 5 && a.status != http.StatusServiceUnavailable
}

func (a attempt) retry(answered string, now time.Time) work.Outcome {
	o := work.Outcome{
		Verdict: work.Retry, RetryAfter: askedWait(a.header, now),
		MayHaveArrived: a.mayHaveActed(), Pacing: a.status == http.StatusTooManyRequests,
	}
	o.HoldsBackend = o.Pacing || a.status == http.StatusServiceUnavailable || a.status == http.StatusForbidden
	if o.RetryAfter > 0 {
		answered += " and asked to wait " + text.About(o.RetryAfter)
	}
	o.What = answered + a.words()
	return o
}

func (a attempt) rejected(what string) work.Outcome {
	o := work.Outcome{Verdict: work.Rejected, What: what + a.words(), Cure: "edit the request, or cancel it", MayHaveArrived: a.mayHaveActed()}
	if a.status == http.StatusInsufficientStorage {
		o.Cure = "free some space there, then retry"
	}
	return o
}
