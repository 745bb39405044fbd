package view

import (
	"testing"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

func TestARetriedItemSaysWhatStillKeepsIt(t *testing.T) {
	now := time.Unix(1e9, 0)
	view := Surroundings{Backend: queue.Backend{HoldUntil: now.Add(time.Minute)}}
	retried := queue.Item{State: queue.Pending, NextAt: now, Urgent: true}
	if it := view.Explain(retried, now); it.Reason != queue.Due {
		t.Errorf("under a Retry-After alone, its reason is %s", it.Reason)
	}
	view.Backend.Breaker = queue.Breaker{Trips: 1, TrialAt: now.Add(time.Second)}
	if it := view.Explain(retried, now); it.Reason != queue.BackendDown || !it.NextAt.Equal(now.Add(time.Second)) {
		t.Errorf("with an open breaker too, its reason is %s, until %v", it.Reason, it.NextAt)
	}
}
