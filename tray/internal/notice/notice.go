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

const (
	// mostAtOnce is how many notices of one sort may be up before they would bury the screen.
	mostAtOnce = 4
	// These are in characters, of which a narrow notice has some forty on a line.
	maxName, maxBody = 32, 110
)

type topic string

const (
	topicCause   topic = "cause"
	topicOutage  topic = "outage"
	topicToken   topic = "token"
	topicOverdue topic = "overdue"
	topicFault   topic = "fault"
)

// subject is what a notice is about. Each has one notice at most.
type subject struct {
	topic topic
	name  string // of the cause, backend or job; empty for all of them
}

// notice is plain text, which each system escapes in its own way.
type notice struct {
	subject     subject
	title, body string
	retry       remedy.Func // nil for no Retry button
	details     desktop.Place

	count int // of its items
	claim int // of its example
}

// isNewsAfter reports whether something has failed since the older notice.
func (n notice) isNewsAfter(old notice) bool {
	return n.count > old.count || n.count == old.count && (n.details != old.details || n.claim != old.claim)
}

// compose lists the notices that should be up.
func compose(status view.Status, now time.Time) (notices []notice) {
	notices = ofOverdue(status.Overdue, now)
	var ofCauses []notice
	for _, cause := range status.Causes {
		ofItsJob := func(n notice) bool { return cause.Job != "" && n.subject == subject{topicOverdue, cause.Job} }
		if at := slices.IndexFunc(notices, ofItsJob); at >= 0 {
			notices[at].count, notices[at].claim = 1, cause.Example.Claim // a job has one notice, to which this is news
		} else {
			ofCauses = append(ofCauses, ofCause(cause, status.Backend(cause.Origin)))
		}
	}
	if len(ofCauses) > mostAtOnce {
		ofCauses = []notice{ofAllCauses(status)}
	}
	notices = append(notices, ofCauses...)
	if fault := status.Sender.Fault; fault != "" {
		notices = append(notices, notice{subject: subject{topic: topicFault}, title: "Nothing can be sent", body: fit(fault)})
	}
	return append(notices, ofBackends(status, now)...)
}

// fit cuts a notice's body to three lines of a narrow notice, below its title.
func fit(body string) string { return text.Shorten(text.Line(body), maxBody) }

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
	const after = ". Outbox keeps trying."
	why := text.Shorten(text.Line(text.Capitalize(backend.TokenFailure.Cause)), maxBody-len(after))
	return notice{
		subject: subject{topicToken, string(backend.Origin)},
		title:   "Can't sign in to " + backend.Title(),
		body:    why + after,
		retry:   remedy.SyncNow,
		details: desktop.Place{Page: desktop.Backends},
	}
}

// ofCause names the backend once: in the message if that has it, and otherwise in the title.
func ofCause(cause view.Cause, backend view.Backend) notice {
	it := cause.Example
	n := notice{
		subject: subject{topicCause, string(cause.ID)}, body: fit(cause.Message),
		retry: remedy.Retry(cause.Selection()), details: desktop.Place{Page: desktop.Queue, Item: it.ID},
		count: cause.Count, claim: it.Claim,
	}
	name, whose := it.Name(backend), " for "+backend.Title()
	if cause.Origin == "" || strings.Contains(n.body, backend.Title()) {
		name, whose = strings.Replace(name, " to "+backend.Title(), " request", 1), ""
	}
	if cause.Count > 1 {
		n.title = fmt.Sprintf("%d changes%s need attention", cause.Count, whose)
		return n
	}
	n.title = text.Shorten(name, maxName) + " " + outcome(it)
	if it.Reason == queue.OutOfAttempts {
		after := "; paused after " + text.Count(it.Attempts, "failure", "failures")
		n.body = text.Shorten(n.body, maxBody-len(after)) + after
	}
	return n
}

func ofAllCauses(status view.Status) notice {
	count, first := status.Counts.Attention(), status.Causes[0]
	return notice{
		subject: subject{topic: topicCause}, title: fmt.Sprintf("%d changes need attention", count),
		body:    fit("Of several causes. " + first.Line()),
		retry:   remedy.Retry(queue.Selection{Filter: queue.Filter{States: queue.AttentionStates}}),
		details: desktop.Place{Page: desktop.Queue}, count: count, claim: first.Example.Claim,
	}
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
		name, body := text.Shorten(text.Line(job.Name), maxName), job.OverdueNote(now)+"."
		if job.LastState != queue.Done {
			body += " " + job.LastResult
		}
		names, notices = append(names, name), append(notices, notice{
			subject: subject{topicOverdue, job.Name}, title: name + " is overdue", body: fit(body),
			retry: remedy.Run(job), details: desktop.Place{Job: job.Name},
		})
	}
	if len(jobs) <= mostAtOnce {
		return notices
	}
	return []notice{{
		subject: subject{topic: topicOverdue}, title: fmt.Sprintf("%d jobs are overdue", len(jobs)),
		body:  fit("They have stopped succeeding: " + strings.Join(names, ", ") + "."),
		retry: remedy.Run(jobs...), details: desktop.Place{Page: desktop.Jobs}, count: len(jobs),
	}}
}

func ofOutage(backend view.Backend) notice {
	return notice{
		subject: subject{topicOutage, string(backend.Origin)},
		title:   "Can't reach " + backend.Title(),
		body:    fit("Its work is safe, and Outbox has been trying for over an hour: " + backend.Outage.Cause),
		details: desktop.Place{Page: desktop.Backends},
	}
}
