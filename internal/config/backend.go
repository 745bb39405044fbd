package config

import (
	"math"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

const maxConcurrency = 256

// OfBackend lists a backend's settings, bound to the fields of b. An empty value puts back the default.
func OfBackend(b *queue.BackendSettings) []Setting {
	slots := func(int) string {
		withDefault := b.Slots()
		return strconv.Itoa(withDefault)
	}
	return []Setting{
		Bind("name", &b.Name, Optional(queue.ParseName), Verbatim),
		Bind("probe", &b.Probe, Optional(parseProbe), Verbatim),
		Bind("concurrency", &b.Concurrency, Optional(CountUpTo(maxConcurrency)), slots),
		Bind("rate", &b.Rate, Optional(parseRate), FormatRate),
		Bind("attempts", &b.Attempts, Optional(parseAttempts), FormatAttempts),
		Bind("idempotency-header", &b.KeyHeader, Optional(queue.ParseHeaderName), Verbatim),
		Bind("upload", &b.Upload, queue.ParseProtocol, queue.Protocol.String),
		Bind("limit-rate", &b.LimitRate, Optional(parseBandwidth), formatBandwidth),
		Bind("auth-status", &b.AuthStatus, Optional(parseAuthStatus), formatOptional),
		Bind("proxy", &b.Proxy, Optional(queue.ParseProxy), Verbatim),
	}
}

func parseAuthStatus(s string) (int, error) {
	status, _ := strconv.Atoi(s)
	if status/100 != 4 {
		return 0, queue.Invalidf("%q is not a status from 400 to 499", s)
	}
	return status, nil
}

func formatOptional(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func parseProbe(s string) (string, error) {
	probe, err := queue.ParseURL(s)
	if err != nil {
		return "", err
	}
	if probe.User != nil {
		return "", queue.Invalidf("a probe is sent without credentials, so its URL cannot hold any")
	}
	return probe.String(), nil
}

// parseRate reads "20/s", "100/min" or "20" as requests a second. "off" and zero mean no limit.
func parseRate(s string) (float64, error) {
	count, period, hasPeriod := strings.Cut(strings.ToLower(s), "/")
	count = strings.TrimSpace(count)
	if count == "off" {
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
		return 0, queue.Invalidf("%q is not a rate: write 20/s, 100/min or off", s)
	}
	rate := n / per.Seconds()
	if rate == 0 || rate*24*60*60 >= 1 {
		return rate, nil
	}
	return 0, queue.Invalidf("%q is below the lowest rate, one a day", s)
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
