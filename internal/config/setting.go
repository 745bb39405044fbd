// Package config holds the user's settings, and reads and writes them as text.
package config

import (
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

// Setting is a named field that is read and written as text: by commands, by forms and by the database.
type Setting struct {
	Key    string
	String func() string
	Set    func(string) error // a bad value leaves the field as it was
}

// Bind makes a setting of a field.
func Bind[T any](key string, field *T, parse func(string) (T, error), format func(T) string) Setting {
	set := func(s string) error {
		value, err := parse(strings.TrimSpace(s))
		if err == nil {
			*field = value
		}
		return err
	}
	return Setting{key, func() string { return format(*field) }, set}
}

// Verbatim formats a string as it is.
func Verbatim[T ~string](s T) string { return string(s) }

// Optional makes a parser take empty text for the zero value, which stands for the default.
func Optional[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(s string) (zero T, err error) {
		if s == "" {
			return zero, nil
		}
		return parse(s)
	}
}

// CountUpTo makes a parser for a whole number from 1 to most.
func CountUpTo(most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < 1 || n > most {
			return 0, queue.Invalidf("%q is not a whole number from 1 to %d", s, most)
		}
		return n, nil
	}
}

func parseLine(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", queue.Invalidf("a shell line cannot hold a NUL")
	}
	return s, nil
}

func parseSwitch(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "on", "true", "yes":
		return true, nil
	case "off", "false", "no":
		return false, nil
	}
	return false, queue.Invalidf("%q is neither on nor off", s)
}

func formatSwitch(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
