package task

import (
	"errors"
	"path/filepath"

	"github.com/outbox/outbox/internal/queue"
)

func parseText(s string) (string, error) { return s, nil }

func parsePath(s string) (queue.Bytes, error) {
	if s == "" {
		return "", errors.New("the path is empty")
	}
	abs, err := filepath.Abs(s)
	return queue.Bytes(abs), err
}

func parseDestination(s string) (string, error) {
	_, err := queue.ParseURL(s)
	return s, err
}

func checkDestination(to string) error {
	const field queue.Field = "to"
	if to == "" {
		return queue.InField(field, queue.Invalidf("%s is missing: give the URL to send to", field))
	}
	if _, err := queue.ParseURL(to); err != nil {
		return queue.InField(field, queue.Invalidf("%s: %w", field, err))
	}
	return nil
}
