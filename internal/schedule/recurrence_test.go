package schedule

import (
	"testing"
	"time"
)

func TestDescribe(t *testing.T) {
	for want, s := range map[string]Schedule{
		"daily at 02:30":                 {Cron: "30 2 * * *"},
		"daily at 00:00":                 {Cron: "@DAILY"},
		"daily at 09:00 in Asia/Tokyo":   {Cron: "0 9 * * *", Zone: "Asia/Tokyo"},
		"hourly at :05":                  {Cron: "5 * * * *"},
		"weekly on Monday at 09:00":      {Cron: "0 9 * * mon"},
		"weekly on Sunday at 23:59":      {Cron: "59 23 * * 7"},
		"every 15m":                      {Every: 15 * time.Minute},
		"30 2 * * mon-fri":               {Cron: "30 2 * * mon-fri"},
		"*/5 * * * *":                    {Cron: "*/5 * * * *"},
		"0 9 1 * *":                      {Cron: "0 9 1 * *"},
		"0 9 1-31 * mon":                 {Cron: "0 9 1-31 * mon"}, // either day field may match, so it is not weekly
		"CRON_TZ=Asia/Tokyo 0 9 * * mon": {Cron: "CRON_TZ=Asia/Tokyo 0 9 * * mon"},
	} {
		if got := s.Describe(); got != want {
			t.Errorf("%+v is %q, want %q", s, got, want)
		}
	}
}
