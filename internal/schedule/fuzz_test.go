package schedule

import (
	"testing"
	"time"
)

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"30 2 * * mon-7", "*/15 * * * *", "@daily", "0 0 29 2 *", "TZ=UTC"} {
		f.Add(seed, uint8(0), uint32(1_805_000_000))
	}
	zones := []string{"America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu", "UTC"}
	f.Fuzz(func(t *testing.T, cron string, zone uint8, seconds uint32) {
		s, after := Schedule{Cron: cron, Zone: zones[int(zone)%len(zones)]}, time.Unix(int64(seconds), 0)
		if s.Check(after) != nil {
			return
		}
		for _, slot := range s.Upcoming(after, 3) {
			if !slot.After(after) {
				t.Fatalf("%s: the slot after %v is %v", s, after, slot)
			}
			after = slot
		}
	})
}
