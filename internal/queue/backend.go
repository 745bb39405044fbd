package queue

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/outbox/outbox/internal/text"
)

const (
	defaultConcurrency = 8
	maxConcurrency     = 256

	// DefaultKeyHeader carries the idempotency key unless a backend names another.
	DefaultKeyHeader = "Idempotency-Key"
)

// Backend is an origin with what the user set for it and how it has been answering.
type Backend struct {
	Origin Origin
	BackendSettings

	Credential Credential
	SignedOut  ID // the item that is paused because the credential was refused, while it is

	Accepted  int64     // how many items it has taken
	HoldUntil time.Time // the end of a Retry-After that holds all its work
	Breaker   Breaker
}

// BackendSettings is what the user may set. Zero values stand for the defaults.
type BackendSettings struct {
	Name        string
	Probe       string
	Concurrency int
	Rate        float64 // requests a second
	KeyHeader   string

	RelayKey string // the secret in its relay URL; every backend that the user has set up has one
}

// Breaker counts a backend's retryable failures in a row.
type Breaker struct {
	Failures int
	Items    []ID      // the first few different items among them
	Trips    int       // one for opening and one for each failed trial; zero while closed
	TrialAt  time.Time // the end of the cool-down
}

// Open reports whether the backend's work waits for a trial to succeed.
func (b Breaker) Open() bool { return b.Trips > 0 }

// Title is what messages call the backend.
func (b Backend) Title() string { return cmp.Or(b.Name, b.Origin.Host()) }

// AwaitsSignIn reports whether the work of a lane waits for the user to mend the backend's credential.
func (b Backend) AwaitsSignIn(l Lane) bool { return b.SignedOut != 0 && b.Credential.Signs(l) }

// Slots is how many of the backend's items may run at once.
func (b BackendSettings) Slots() int { return cmp.Or(b.Concurrency, defaultConcurrency) }

// IdempotencyHeader is the header in which the backend takes idempotency keys.
func (b BackendSettings) IdempotencyHeader() string { return cmp.Or(b.KeyHeader, DefaultKeyHeader) }

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN ._-]*$`)

// All lists the settings, bound to the fields of b. An empty value puts back the default.
func (b *BackendSettings) All() []Setting {
	return []Setting{
		bind("name", &b.Name, orDefault(parseName), verbatim),
		bind("probe", &b.Probe, orDefault(parseProbe), verbatim),
		bind("concurrency", &b.Concurrency, orDefault(countUpTo(maxConcurrency)), func(n int) string { return strconv.Itoa(cmp.Or(n, defaultConcurrency)) }),
		bind("rate", &b.Rate, orDefault(parseRate), FormatRate),
		bind("idempotency-header", &b.KeyHeader, orDefault(parseHeaderName), verbatim),
	}
}

func orDefault[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(s string) (zero T, err error) {
		if s == "" {
			return zero, nil
		}
		return parse(s)
	}
}

func parseName(s string) (string, error) {
	if !validName.MatchString(s) || utf8.RuneCountInString(s) > 64 {
		return "", Invalidf("%q is not a name: use up to 64 letters, digits, spaces, dots, dashes and underscores", s)
	}
	return s, nil
}

func parseHeaderName(s string) (string, error) {
	if !httpguts.ValidHeaderFieldName(s) {
		return "", Invalidf("%q is not a valid header name", FirstWord(s))
	}
	return s, nil
}

func parseProbe(s string) (string, error) {
	probe, err := ParseURL(s)
	if err != nil {
		return "", err
	}
	if probe.User != nil {
		return "", Invalidf("a probe is sent without credentials, so its URL cannot hold any")
	}
	return probe.String(), nil
}

// parseRate reads "20/s", "100/min" or "20" as requests a second. "off" and zero mean no limit.
func parseRate(s string) (float64, error) {
	count, period, hasPeriod := strings.Cut(strings.ToLower(s), "/")
	if count = strings.TrimSpace(count); count == "off" {
		return 0, nil
	}
	if !hasPeriod {
		period = "s"
	}
	n, err := strconv.ParseFloat(count, 64)
	per, periodErr := text.ParseDuration(period)
	if periodErr != nil {
		per, periodErr = text.ParseDuration("1" + period)
	}
	if err != nil || periodErr != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, Invalidf("%q is not a rate: write 20/s, 100/min or off", s)
	}
	if rate := n / per.Seconds(); rate == 0 || rate*24*60*60 >= 1 {
		return rate, nil
	}
	return 0, Invalidf("%q is below the lowest rate, one a day", s)
}

// FormatRate writes a rate in a form that the rate setting reads.
func FormatRate(rate float64) string {
	if rate == 0 {
		return "off"
	}
	per := "/s"
	for _, longer := range []string{"/min", "/h"} {
		if math.Abs(rate-math.Round(rate)) > 1e-9 && rate < 100 {
			rate, per = rate*60, longer
		}
	}
	return strconv.FormatFloat(rate, 'f', -1, 32) + per
}
