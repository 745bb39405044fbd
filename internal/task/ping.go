package task

import "time"

// PingLifetime is how long a ping is worth sending.
const PingLifetime = time.Hour

// Signal is what a ping says, by the convention of Healthchecks.
type Signal string

// The signals.
const (
	SignalStart   Signal = "start"
	SignalSuccess Signal = "success"
	SignalFail    Signal = "fail"
)

// Ping is the payload of a ping. The URL is kept here and not on its item, so that no list can show it.
type Ping struct {
	URL    string `json:"url"`
	Signal Signal `json:"signal"`
}
