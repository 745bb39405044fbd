package schedule

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestSlots(t *testing.T) {
	const layout = "2006-01-02 15:04 -07"
	for _, c := range []struct{ cron, zone, after, want string }{
		{"30 2 * * *", "America/New_York", "2027-03-13 12:00 -05", "2027-03-14 03:00 -04, 2027-03-15 02:30 -04"},
		{"30 1 * * *", "America/New_York", "2027-03-13 12:00 -05", "2027-03-14 01:30 -05, 2027-03-15 01:30 -04"},
		{"30 1 * * *", "America/New_York", "2027-11-06 12:00 -04", "2027-11-07 01:30 -04, 2027-11-08 01:30 -05"},
		{"30 1 * * *", "America/New_York", "2027-11-07 01:10 -05", "2027-11-08 01:30 -05, 2027-11-09 01:30 -05"},
		{"30 2 * * *", "America/New_York", "2027-11-06 12:00 -04", "2027-11-07 02:30 -05, 2027-11-08 02:30 -05"},
		{"30 2 * * *", "Europe/Berlin", "2027-03-27 12:00 +01", "2027-03-28 03:00 +02, 2027-03-29 02:30 +02"},
		{"30 1 * * *", "Europe/Berlin", "2027-03-27 12:00 +01", "2027-03-28 01:30 +01, 2027-03-29 01:30 +02"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30 12:00 +02", "2027-10-31 02:30 +02, 2027-11-01 02:30 +01"},
		{"30 1 * * *", "Europe/Berlin", "2027-10-30 12:00 +02", "2027-10-31 01:30 +02, 2027-11-01 01:30 +01"},
		{"0,30 2 * * *", "Europe/Berlin", "2027-03-27 12:00 +01", "2027-03-28 03:00 +02, 2027-03-29 02:00 +02"},
		{"30 * * * *", "Europe/Berlin", "2027-10-31 02:00 +02", "2027-10-31 02:30 +02, 2027-10-31 02:30 +01"},
		{" 0  9 * * 6-7 ", "america/new york", "2027-01-04 12:00 -05", "2027-01-09 09:00 -05, 2027-01-10 09:00 -05"},
		{"0 9 * JAN 7", "utc", "2027-01-04 12:00 +00", "2027-01-10 09:00 +00, 2027-01-17 09:00 +00"},
		{"@Daily", "Pacific/Auckland", "2027-01-04 12:00 +13", "2027-01-05 00:00 +13, 2027-01-06 00:00 +13"},
		{"0 9 * * sat-sun", "UTC", "2027-01-04 12:00 +00", "2027-01-09 09:00 +00, 2027-01-10 09:00 +00"},
		{"0 9 * * 5-7/2", "UTC", "2027-01-04 12:00 +00", "2027-01-08 09:00 +00, 2027-01-10 09:00 +00"},
		{"0 9 * March Sunday", "UTC", "2027-01-04 12:00 +00", "2027-03-07 09:00 +00, 2027-03-14 09:00 +00"},
		{"0 0 */2 1 mon", "UTC", "2027-01-01 12:00 +00", "2027-01-11 00:00 +00, 2027-01-25 00:00 +00"},
		{"0 0 1-31/2 1 mon", "UTC", "2027-01-01 12:00 +00", "2027-01-03 00:00 +00, 2027-01-04 00:00 +00"},
		{"0 0 29 2 */7", "UTC", "2027-01-01 12:00 +00", "2032-02-29 00:00 +00, 2060-02-29 00:00 +00"},
		{"0 9 * * *", "Europe/Berlin", "2040-12-30 12:00 +01", "2040-12-31 09:00 +01, 2041-01-01 09:00 +01"},
		{"TZ=Asia/Tokyo @daily", "Asia/Tokyo", "2027-01-04 12:00 +09", "2027-01-05 00:00 +09, 2027-01-06 00:00 +09"},
	} {
		after, err := time.Parse(layout, c.after)
		zone, zoneErr := loadZone(c.zone)
		if err != nil || zoneErr != nil {
			t.Fatal(err, zoneErr)
		}
		var got []string
		for _, slot := range (Schedule{Cron: c.cron, Zone: c.zone}).Upcoming(after, 2) {
			got = append(got, slot.In(zone).Format(layout))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAnIntervalKeepsItsPhase(t *testing.T) {
	anchor := time.Unix(1e9, 0)
	got := Schedule{Every: time.Hour}.Next(anchor, anchor.Add(150*time.Minute))
	if !got.Equal(anchor.Add(3 * time.Hour)) {
		t.Error(got.Sub(anchor))
	}
}

func TestRefusals(t *testing.T) {
	for s, words := range map[Schedule]string{
		{Cron: "* * * *"}:                        "not a cron expression",
		{Cron: "61 * * * *"}:                     "61",
		{Cron: "TZ=UTC"}:                         "not a cron expression",
		{Cron: "@every 1h"}:                      "an interval",
		{Cron: "@always"}:                        "the names are",
		{Cron: "0 0 L * *"}:                      "no L, W or #",
		{Cron: "0 0 * * 5#2"}:                    "no L, W or #",
		{Cron: "0 0 * * funday"}:                 `"funday" is not a day of the week`,
		{Cron: "0 22-2 * * *"}:                   "runs backwards",
		{Cron: "*/x * * * *"}:                    "the step",
		{Cron: "0 0 9 * * *"}:                    "has 6",
		{Cron: "TZ=Mars @daily"}:                 `"Mars" is not a time zone`,
		{Cron: "TZ=UTC @daily", Zone: "CET"}:     "two time zones",
		{Cron: "0 0 30 2 *"}:                     "never",
		{Cron: "@daily", Zone: "Mars/Olympus"}:   "Mars/Olympus",
		{Cron: "@daily", Every: time.Hour}:       "not both",
		{Every: time.Hour, Zone: "Europe/Paris"}: "needs a cron",
	} {
		if err := s.Check(time.Now()); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v: %v", s, err)
		}
	}
}

func TestAZoneInTheExpression(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for _, cron := range []string{"CRON_TZ=Asia/Tokyo 0 9 * * *", `tz="asia/tokyo"  0 9 * * *`} {
		if got := (Schedule{Cron: cron}).Next(now, now); !got.Equal(now.Add(12 * time.Hour)) {
			t.Errorf("%s: %v", cron, got)
		}
	}
}

func TestSlotsFollowTheComputersZone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no zone file")
	}
	file := filepath.Join(t.TempDir(), "localtime")
	t.Setenv("TZ", ":"+file)
	moveTo := func(rule string) {
		if err := os.WriteFile(file, []byte(posixZone(rule)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	utc := func(day, hour, minute int) time.Time { return time.Date(2027, 7, day, hour, minute, 0, 0, time.UTC) }
	daily, now := Schedule{Cron: "37 6 * * *"}, utc(1, 20, 0)
	moveTo("CET-1CEST,M3.5.0,M10.5.0/3")
	slot := daily.Next(now, now)
	moveTo("STD+5:00DST+4:00,M3.2.0/2:00:00,M11.1.0/2:00:00")
	for what, c := range map[string]struct{ got, want time.Time }{
		"in Berlin":              {slot, utc(2, 4, 37)},
		"in New York":            {daily.Realign(slot, now), utc(2, 10, 37)},
		"a missed slot":          {daily.Realign(slot, utc(2, 5, 0)), slot},
		"after a clock set back": {daily.Realign(utc(3, 10, 37), now), utc(3, 10, 37)},
		"with its own zone":      {Schedule{Cron: daily.Cron, Zone: "Europe/Berlin"}.Realign(slot, now), slot},
	} {
		if !c.got.Equal(c.want) {
			t.Errorf("%s: %v, want %v", what, c.got.UTC(), c.want)
		}
	}
}
