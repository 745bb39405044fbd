// Package notice tells the user what needs them, and takes it back when it no longer does.
package notice

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/tray/internal/remedy"
)

// mostAtOnce is how many notices of one sort may be up before they would bury the screen.
const mostAtOnce = 4

type topic string

const (
	topicTrouble topic = "trouble"
	topicOutage  topic = "outage"
	topicToken   topic = "token"
	topicOverdue topic = "overdue"
	topicFault   topic = "fault"
)

// cause is what a notice is about. Each has one notice at most.
type cause struct {
	topic topic
	queue.Scope
}

// notice is plain text, which each system escapes in its own way.
type notice struct {
	cause       cause
	title, body string
	retry       remedy.Func // nil for no Retry button
	details     desktop.Place

	count int // of its items
	claim int // of the oldest
}

// isNewsAfter reports whether something has failed since the older notice.
func (n notice) isNewsAfter(old notice) bool {
	return n.count > old.count || n.count == old.count && (n.details != old.details || n.claim != old.claim)
}

// compose lists the notices that should be up.
func compose(status view.Status, troubles []view.FailureGroup, now time.Time) (notices []notice) {
	notices = ofOverdue(status.Overdue, now)
	for _, trouble := range troubles {
		run := trouble.Oldest
		ofItsJob := func(n notice) bool { return n.cause == cause{topicOverdue, queue.Scope{Job: run.Job}} }
		if at := slices.IndexFunc(notices, ofItsJob); at >= 0 && run.IsRun() && trouble.Count == 1 {
			notices[at].count, notices[at].claim = 1, run.Claim // a job has one notice, to which this is news
		} else {
			notices = append(notices, ofTrouble(trouble))
		}
	}
	if fault := status.Sender.Fault; fault != "" {
		notices = append(notices, notice{cause: cause{topic: topicFault}, title: "Nothing can be sent", body: text.Line(fault)})
	}
	return append(notices, ofBackends(status, now)...)
}

// ofBackends tells of the backends whose work has waited for so long that the user may have to help.
func ofBackends(status view.Status, now time.Time) (notices []notice) {
	for _, backend := range status.Backends {
		switch {
		case status.Held || backend.Counts.Waiting() == 0:
		case backend.Outage != nil && backend.Outage.Lasting(now):
			notices = append(notices, ofOutage(backend))
		case backend.TokenFailure.Lasting():
			notices = append(notices, ofToken(backend))
		}
	}
	return notices[:min(len(notices), mostAtOnce)]
}

func ofToken(backend view.Backend) notice {
	why := text.Shorten(text.Line(text.Capitalize(backend.TokenFailure.Cause)), 140)
	return notice{
		cause:   cause{topicToken, queue.Scope{Origin: backend.Origin}},
		title:   "Can't sign in to " + backend.Title(),
		body:    why + ". Outbox keeps trying.",
		retry:   remedy.SyncNow,
		details: desktop.Place{Page: desktop.Backends},
	}
}

func ofTrouble(t view.FailureGroup) notice {
	name, detail := t.Oldest.Name(t.Backend), text.Shorten(text.Line(t.Oldest.Detail), 400)
	n := notice{
		cause: cause{topicTrouble, t.Scope}, body: name + ": " + detail,
		retry: remedy.Retry(t.Which), details: desktop.Place{Page: desktop.Queue, Item: t.Oldest.ID},
		count: t.Count, claim: t.Oldest.Claim,
	}
	switch {
	case t.Count == 1:
		n.title, n.body = name+" "+outcome(t.Oldest), detail
	case t.Scope.Origin != "":
		n.title = fmt.Sprintf("%d changes for %s need attention", t.Count, t.Backend.Title())
	default:
		n.title = fmt.Sprintf("%d changes need attention", t.Count)
	}
	return n
}

func outcome(it view.Item) string {
	switch {
	case it.Reason == queue.Uncertain:
		return "may not have arrived"
	case it.Reason == queue.Auth:
		return "needs sign-in"
	case it.State == queue.Paused:
		return "is paused"
	}
	return "failed"
}

func ofOverdue(jobs []view.Job, now time.Time) (notices []notice) {
	var names []string
	for _, job := range jobs {
		name, body := text.Shorten(text.Line(job.Name), 60), job.OverdueNote(now)+"."
		if job.LastState != queue.Done {
			body += " " + job.LastResult
		}
		names, notices = append(names, name), append(notices, notice{
			cause: cause{topicOverdue, queue.Scope{Job: job.Name}}, title: name + " is overdue", body: text.Shorten(text.Line(body), 400),
			retry: remedy.Run(job), details: desktop.Place{Job: job.Name},
		})
	}
	if len(jobs) <= mostAtOnce {
		return notices
	}
	return []notice{{
		cause: cause{topic: topicOverdue}, title: fmt.Sprintf("%d jobs are overdue", len(jobs)),
		body:  "They have stopped succeeding: " + text.Shorten(strings.Join(names, ", "), 400) + ".",
		retry: remedy.Run(jobs...), details: desktop.Place{Page: desktop.Jobs}, count: len(jobs),
	}}
}

func ofOutage(backend view.Backend) notice {
	return notice{
		cause: cause{topicOutage, queue.Scope{Origin: backend.Origin}},
		title: "Can't reach " + backend.Title(),
		body: "It has been unreachable for over an hour (" + text.Line(backend.Outage.Cause) +
			"). Check its address and certificate. Its work is safe, and Outbox keeps trying.",
		details: desktop.Place{Page: desktop.Backends},
	}
}
