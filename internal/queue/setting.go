package queue

import (
	"strconv"
	"strings"
)

// Setting is a named field that is read and written as text: by commands, by forms and by the database.
type Setting struct {
	Key    string
	String func() string
	Set    func(string) error // a bad value leaves the field as it was
}

func bind[T any](key string, field *T, parse func(string) (T, error), format func(T) string) Setting {
	return Setting{key, func() string { return format(*field) }, func(s string) error {
		value, err := parse(strings.TrimSpace(s))
		if err == nil {
			*field = value
		}
		return err
	}}
}

func verbatim(s string) string { return s }

func countUpTo(most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < 1 || n > most {
			return 0, Invalidf("%q is not a whole number from 1 to %d", s, most)
		}
		return n, nil
	}
}

func parseSwitch(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "on", "true", "yes":
		return true, nil
	case "off", "false", "no":
		return false, nil
	}
	return false, Invalidf("%q is neither on nor off", s)
}

func formatSwitch(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
