package schedule

import (
	"strings"

	"github.com/outbox/outbox/internal/lazy"
)

// The first release took a day field such as */2 for a restricted one, so "0 0 */2 * mon" meant odd days and also
// Mondays. Its expressions are respelled as they are read, to keep their times. A newer one that would be taken
// for such an expression is stored behind this mark.
const crontabMark = "crontab:"

// EncodeCron returns a cron expression as it is to be stored.
func EncodeCron(cron string) string {
	if respell(cron) == cron {
		return cron
	}
	return crontabMark + cron
}

// DecodeCron returns the cron expression that any release has stored.
func DecodeCron(stored string) string {
	if cron, marked := strings.CutPrefix(stored, crontabMark); marked {
		return cron
	}
	return respell(stored)
}

var (
	star        = lazy.Regexp(`[*?](-[^/,]*)?`)
	leadingStar = lazy.Regexp(`^[*?]`)
	// The first release took a field for unrestricted if any item in its list was a * with no step above 1.
	unrestricted = lazy.Regexp(`(^|,)[*?](-[^/,]*)?(/\+?0*1)?($|,)`)
)

// respell writes an expression of the first release so that crontab's rules give it the same times.
func respell(cron string) string {
	words := strings.Fields(cron)
	if len(words) != 5 {
		return cron
	}
	day, weekday := words[2], words[4]
	wasEither := !unrestricted().MatchString(day) && !unrestricted().MatchString(weekday)
	isEither := !leadingStar().MatchString(day) && !leadingStar().MatchString(weekday)
	switch {
	case wasEither == isEither:
		return cron
	case wasEither:
		words[2], words[4] = star().ReplaceAllString(day, "1-31"), star().ReplaceAllString(weekday, "0-6")
	case unrestricted().MatchString(day):
		words[2] = "*"
	default:
		words[4] = "*"
	}
	return strings.Join(words, " ")
}
