package config

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// OfRelay lists the settings of a backend's relay, bound to the fields of r. An empty value puts back the default.
func OfRelay(r *queue.Relay) []Setting {
	return []Setting{
		Bind("relay-wait", &r.Wait, orOff(ParseWait), time.Duration.String),
		Bind("relay-ordered", &r.Ordered, Optional(parseSwitch), formatSwitch),
		Bind("relay-port", &r.Port, orOff(CountUpTo(math.MaxUint16)), strconv.Itoa),
		Bind("allow-origin", &r.Pages, parsePages, Verbatim),
	}
}

func orOff[T any](parse func(string) (T, error)) func(string) (T, error) {
	return Optional(func(s string) (zero T, _ error) {
		if strings.EqualFold(s, "off") || s == "0" {
			return zero, nil
		}
		return parse(s)
	})
}

// ParseWait reads how long a caller waits for an answer.
func ParseWait(s string) (time.Duration, error) {
	wait, err := text.ParseDuration(s)
	switch {
	case err != nil:
		return 0, queue.Invalidf("%w", err)
	case wait > queue.MaxWait:
		return 0, queue.Invalidf("%q is longer than the limit of %s", s, text.About(queue.MaxWait))
	}
	return wait, nil
}

func parsePages(list string) (string, error) {
	var origins []string
	for page := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		address, err := queue.ParseURL(page)
		if err != nil || address.RequestURI() != "/" {
			return "", queue.Invalidf("%q is not the origin of one web page, such as http://localhost:5173", page)
		}
		origins = append(origins, string(queue.OriginOf(address)))
	}
	return strings.Join(origins, " "), nil
}
