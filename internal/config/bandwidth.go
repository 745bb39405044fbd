package config

import (
	"math"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/lazy"
	"github.com/outbox/outbox/internal/queue"
)

const bandwidthUnits = "kmg"

var bandwidth = lazy.Regexp(`^(\d{1,12}(?:\.\d+)?) *(?:([` + bandwidthUnits + `])i?)?b?(?:/s)?$`)

// parseBandwidth reads bytes a second as curl's --limit-rate does, where k is 1024. "off" and zero mean no limit.
func parseBandwidth(s string) (int64, error) {
	if strings.EqualFold(s, "off") {
		return 0, nil
	}
	match := bandwidth().FindStringSubmatch(strings.ToLower(s))
	if match == nil {
		return 0, queue.Invalidf("%q is not a number of bytes a second: write 500k, 2M or off", s)
	}
	n, _ := strconv.ParseFloat(match[1], 64)
	if match[2] != "" {
		n *= math.Pow(1024, float64(1+strings.Index(bandwidthUnits, match[2])))
	}
	if n > 0 && n < 1024 {
		return 0, queue.Invalidf("%q is below the lowest limit, 1k", s)
	}
	return int64(min(n, 1<<50)), nil
}

func formatBandwidth(n int64) string {
	switch {
	case n == 0:
		return "off"
	case n%(1<<20) == 0:
		return strconv.FormatInt(n>>20, 10) + "M"
	}
	return strconv.FormatFloat(float64(n)/1024, 'f', -1, 64) + "k"
}
