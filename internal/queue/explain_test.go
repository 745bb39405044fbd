package queue

import (
	"testing"
	"time"
)

func TestARetriedItemSaysWhatStillKeepsIt(t *testing.T) {
	now := time.Unix(1e9, 0)
	view, retried := View{Backend: Backend{HoldUntil: now.Add(time.Minute)}}, Item{State: Pending, NextAt: now, Urged: true}
	if it := view.Explain(retried, now); it.Reason != Due {
		t.Errorf("under a Retry-After alone, its reason is %s", it.Reason)
	}
	view.Backend.Breaker = Breaker{Trips: 1, TrialAt: now.Add(time.Second)}
	if it := view.Explain(retried, now); it.Reason != BackendDown || !it.NextAt.Equal(now.Add(time.Second)) {
		t.Errorf("with an open breaker too, its reason is %s, until %v", it.Reason, it.NextAt)
	}
}
