package schedule

import (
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
	if got := (Schedule{Every: time.Hour}).Next(anchor, anchor.Add(150*time.Minute)); !got.Equal(anchor.Add(3 * time.Hour)) {
		t.Error(got.Sub(anchor))
	}
}

func TestRefusals(t *testing.T) {
	for s, words := range map[Schedule]string{
		{Cron: "* * * *"}:                        "not a cron expression",
		{Cron: "61 * * * *"}:                     "61",
		{Cron: "TZ=UTC"}:                         "not a cron expression",
		{Cron: "@every 1h"}:                      "--every",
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
