package schedule

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strings"
)

// StoredCron is a cron expression as the database holds it.
//
// The first release took a day field such as */2 for a restricted one, so "0 0 */2 * mon" meant odd days and also
// Mondays. Its expressions are respelled as they are read, to keep their times. A newer one that would be taken
// for such an expression is stored behind a mark.
type StoredCron string

const crontabMark = "crontab:"

// Value implements [driver.Valuer].
func (c StoredCron) Value() (driver.Value, error) {
	if cron := string(c); respell(cron) == cron {
		return cron, nil
	}
	return crontabMark + string(c), nil
}

// Scan implements [database/sql.Scanner].
func (c *StoredCron) Scan(value any) error {
	stored, ok := value.(string)
	if !ok {
		return fmt.Errorf("a job's stored cron expression is %v, which is not text", value)
	}
	cron, marked := strings.CutPrefix(stored, crontabMark)
	if !marked {
		cron = respell(cron)
	}
	*c = StoredCron(cron)
	return nil
}

var (
	star        = regexp.MustCompile(`[*?](-[^/,]*)?`)
	leadingStar = regexp.MustCompile(`^[*?]`)
	// The first release took a field for unrestricted if any item in its list was a * with no step above 1.
	unrestricted = regexp.MustCompile(`(^|,)[*?](-[^/,]*)?(/\+?0*1)?($|,)`)
)

// respell writes an expression of the first release so that crontab's rules give it the same times.
func respell(cron string) string {
	words := strings.Fields(cron)
	if len(words) != 5 {
		return cron
	}
	day, weekday := words[2], words[4]
	wasEither := !unrestricted.MatchString(day) && !unrestricted.MatchString(weekday)
	isEither := !leadingStar.MatchString(day) && !leadingStar.MatchString(weekday)
	switch {
	case wasEither == isEither:
		return cron
	case wasEither:
		words[2], words[4] = star.ReplaceAllString(day, "1-31"), star.ReplaceAllString(weekday, "0-6")
	case unrestricted.MatchString(day):
		words[2] = "*"
	default:
		words[4] = "*"
	}
	return strings.Join(words, " ")
}
