// Package schedule works out when a job's slots come.
package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/robfig/cron/v3"

	"github.com/outbox/outbox/internal/text"
)

// Schedule is an interval, a cron expression, or nothing.
type Schedule struct {
	Every time.Duration
	Cron  string
	Zone  string // of Cron; empty for the machine's own
}

// IsZero reports whether there are no slots.
func (s Schedule) IsZero() bool { return s.Every == 0 && s.Cron == "" }

func (s Schedule) String() string {
	switch {
	case s.Every > 0:
		return "every " + text.Duration(s.Every)
	case s.Zone != "":
		return s.Cron + " in " + s.Zone
	}
	return s.Cron
}

// Check refuses a schedule that is ambiguous or would never run.
func (s Schedule) Check(now time.Time) error {
	switch {
	case s.Every > 0 && s.Cron != "":
		return errors.New("a job takes an interval or a cron expression, not both")
	case s.Zone != "" && s.Cron == "":
		return errors.New("a time zone needs a cron expression")
	case s.Cron == "":
		return nil
	}
	if _, err := s.calendar(); err != nil {
		return err
	}
	if s.Next(now, now).IsZero() {
		return fmt.Errorf("the cron expression %q names a date that never comes", s.Cron)
	}
	return nil
}

// Next is the first slot after a time, or zero if there is none. An interval counts from anchor, an earlier slot.
func (s Schedule) Next(anchor, after time.Time) time.Time {
	if s.Every > 0 {
		return anchor.Add((max(after.Sub(anchor), 0)/s.Every + 1) * s.Every)
	}
	calendar, err := s.calendar()
	if err != nil {
		return time.Time{}
	}
	return calendar.next(after)
}

// Upcoming lists the n slots after a time, for a schedule that starts then.
func (s Schedule) Upcoming(after time.Time, n int) (slots []time.Time) {
	for range n {
		if after = s.Next(after, after); after.IsZero() {
			break
		}
		slots = append(slots, after)
	}
	return slots
}

type calendar struct {
	spec cron.SpecSchedule
	zone *time.Location
}

var sundayAsSeven = regexp.MustCompile(`(^|,)7($|,)|-7($|,)`)

func (s Schedule) calendar() (calendar, error) {
	zone, err := loadZone(s.Zone)
	if err != nil {
		return calendar{}, err
	}
	fields := strings.Fields(strings.ToLower(s.Cron))
	if len(fields) == 5 {
		fields[4] = sundayAsSeven.ReplaceAllStringFunc(fields[4], strings.NewReplacer("-7", "-6,0", "7", "0").Replace)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " ")) // in lower case, no TZ= prefix can panic it
	spec, ok := parsed.(*cron.SpecSchedule)
	if err == nil && !ok {
		err = errors.New("for an interval, use --every")
	}
	if err != nil {
		return calendar{}, fmt.Errorf("%q is not a cron expression such as '30 2 * * mon-fri' or @daily: %w", s.Cron, err)
	}
	return calendar{*spec, zone}, nil
}

var word = regexp.MustCompile(`[a-z]+`)

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	titled := word.ReplaceAllStringFunc(strings.ToLower(name), func(w string) string { return strings.ToUpper(w[:1]) + w[1:] })
	for _, spelling := range []string{name, strings.ReplaceAll(titled, " ", "_"), strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin or UTC", name)
}

// next follows real time for an expression that runs every hour. Any other follows
// the face of the clock, so that a daily job runs once on the days when that is changed.
func (c calendar) next(after time.Time) time.Time {
	const allHours = 1<<24 - 1
	if c.spec.Location = c.zone; c.spec.Hour&allHours == allHours {
		return c.spec.Next(after)
	}
	c.spec.Location = time.UTC
	for face := c.face(after); ; {
		if face = c.spec.Next(face); face.IsZero() {
			return face
		}
		if slot := c.firstShowing(face); slot.After(after) {
			return slot
		}
	}
}

// face is what the zone's clocks show at t, written as a time in UTC.
func (c calendar) face(t time.Time) time.Time {
	_, offset := t.In(c.zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is when the zone's clocks first show face, or skip past it.
func (c calendar) firstShowing(face time.Time) time.Time {
	for period := face.Add(-24 * time.Hour).In(c.zone); ; {
		start, end := period.ZoneBounds()
		_, offset := period.Zone()
		switch t := face.Add(-time.Duration(offset) * time.Second); {
		case t.Before(start):
			return start
		case end.IsZero() || t.Before(end):
			return t
		}
		period = end
	}
}
