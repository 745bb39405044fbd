package schedule

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func configuredZone() ZoneRules {
	var zone windows.Timezoneinformation
	if _, err := windows.GetTimeZoneInformation(&zone); err != nil {
		return ""
	}
	if zone.StandardDate.Month == 0 { // it has no summer time
		return posixZone("STD" + posixOffset(zone.Bias))
	}
	return posixZone(fmt.Sprintf("STD%sDST%s,%s,%s",
		posixOffset(zone.Bias+zone.StandardBias), posixOffset(zone.Bias+zone.DaylightBias),
		posixDate(zone.DaylightDate), posixDate(zone.StandardDate)))
}

// posixOffset writes minutes west of Greenwich, which is how both systems count.
func posixOffset(minutes int32) string {
	sign := "+"
	if minutes < 0 {
		sign, minutes = "-", -minutes
	}
	return fmt.Sprintf("%s%d:%02d", sign, minutes/60, minutes%60)
}

// posixDate writes when the clocks change. In both systems, week 5 is the month's last.
func posixDate(t windows.Systemtime) string {
	return fmt.Sprintf("M%d.%d.%d/%d:%02d:%02d", t.Month, t.Day, t.DayOfWeek, t.Hour, t.Minute, t.Second)
}
