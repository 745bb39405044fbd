package queue

import (
	"testing"
	"time"
)

func TestForecast(t *testing.T) {
	defaults, century := DefaultSettings(), 36500*24*time.Hour
	for _, c := range []struct {
		policy Policy
		want   string
	}{
		{defaults.Requests, "Pauses after about 4 min, 8 min 28 s at most. The cap is never reached: the longest wait is 4 min 16 s."},
		{defaults.Jobs, "Pauses after about 2 h, 4 h 14 min at most. The cap is never reached: the longest wait is 2 h 8 min."},
		{defaults.Requests.Lasting(24*time.Hour, 30*time.Minute), "Pauses after about 1 day, 2 days at most. The cap applies after 10 failures."},
		{Policy{time.Second, time.Second, time.Second, 1}, "Pauses at the first failure. Nothing waits, so the cap is never reached."},
		{Policy{time.Second, time.Second, time.Minute, 3}, "Pauses after about 2 min, 2 min at most. The floor is above the cap, so every wait is 1 min."},
		{Policy{century, century, century, 1001}, "Pauses after about 100000 years, 100000 years at most. The cap applies after 1 failure."},
	} {
		note, _ := c.policy.CapNote()
		if got := c.policy.Forecast() + " " + note; got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.policy, got, c.want)
		}
	}
}
