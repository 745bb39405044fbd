package window

import (
	"testing"
	"time"

	"github.com/outbox/outbox/internal/config"
)

func TestForecast(t *testing.T) {
	defaults := config.Defaults()
	policy := func(base, limit, floor time.Duration, attempts int) config.Policy {
		return config.Policy{Base: base, Cap: limit, Floor: floor, Attempts: attempts}
	}
	for _, c := range []struct {
		policy config.Policy
		want   string
	}{
		{defaults.Requests, "Pauses after about 4 minutes, 8m28s at most. The cap is never reached: the longest wait is 4m16s."},
		{defaults.Jobs, "Pauses after about 2 hours, 4h14m at most. The cap is never reached: the longest wait is 2h8m."},
		{forecast{defaults.Requests}.lasting(24*time.Hour, 30*time.Minute).Policy, "Pauses after about 24 hours, 2d4m4s at most. The cap applies after 10 failures."},
		{policy(time.Second, time.Second, time.Second, 1), "Pauses at the first failure. Nothing waits, so the cap is never reached."},
		{policy(time.Second, time.Second, time.Minute, 3), "Pauses after about 2 minutes, 2m at most. The floor is above the cap, so every wait is 1m."},
		{policy(century, century, century, 1001), "Pauses after decades at the least. The cap applies after 1 failure."},
	} {
		note, _ := forecast{c.policy}.capNote()
		if got := (forecast{c.policy}).summary() + " " + note; got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.policy, got, c.want)
		}
	}
}
