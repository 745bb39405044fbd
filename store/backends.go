package store

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

const (
	backendColumns = "origin, name, probe, concurrency, rate, key_header, relay_key, accepted, hold_until, failures, failing_items, trips, trial_at"
	selectBackends = "SELECT " + backendColumns + " FROM backends "
	isConfigured   = "relay_key <> ''"
)

var putBackend = "REPLACE INTO backends (" + backendColumns + ") VALUES " + placeholders(backendColumns)

func backendFields(b *queue.Backend) args {
	return args{
		(*string)(&b.Origin), &b.Name, &b.Probe, &b.Concurrency, &b.Rate, &b.KeyHeader, &b.RelayKey,
		&b.Accepted, (*millis)(&b.HoldUntil),
		&b.Breaker.Failures, (*idList)(&b.Breaker.Items), &b.Breaker.Trips, (*millis)(&b.Breaker.TrialAt),
	}
}

// Backend reads an origin's settings and record. Every origin has them.
func (s Snapshot) Backend(origin queue.Origin) (queue.Backend, error) {
	backend, err := first(rows(s.session, backendFields, selectBackends+"WHERE origin = ?", origin))
	if backend == nil {
		return queue.Backend{Origin: origin}, err
	}
	return *backend, nil
}

// ConfiguredBackends lists the backends that the user has set up.
func (s Snapshot) ConfiguredBackends() ([]queue.Backend, error) {
	return collect(rows(s.session, backendFields, selectBackends+"WHERE "+isConfigured), 0)
}

// PutBackend saves a backend.
func (tx *Tx) PutBackend(b queue.Backend) error {
	return tx.exec(putBackend, backendFields(&b)...)
}

// Counts counts all items.
func (s Snapshot) Counts() (queue.Counts, error) {
	byOrigin, err := s.CountsByOrigin()
	total := queue.Counts{}
	for _, counts := range byOrigin {
		total.Add(counts)
	}
	return total, err
}

// CountsByOrigin counts each backend's items.
func (s Snapshot) CountsByOrigin() (map[queue.Origin]queue.Counts, error) {
	type count struct {
		origin queue.Origin
		state  queue.State
		n      int
	}
	byOrigin := map[queue.Origin]queue.Counts{}
	for c, err := range rows(s.session, func(c *count) args { return args{&c.origin, &c.state, &c.n} },
		"SELECT origin, state, n FROM counts WHERE n > 0") {
		if err != nil {
			return nil, err
		}
		if byOrigin[c.origin] == nil {
			byOrigin[c.origin] = queue.Counts{}
		}
		byOrigin[c.origin][c.state] += c.n
	}
	return byOrigin, nil
}

// idList stores a few ids as numbers separated by spaces.
type idList []queue.ID

func (l idList) Value() (driver.Value, error) {
	var numbers []string
	for _, id := range l {
		numbers = append(numbers, strconv.FormatInt(int64(id), 10))
	}
	return strings.Join(numbers, " "), nil
}

func (l *idList) Scan(value any) error {
	*l = nil
	for number := range strings.FieldsSeq(fmt.Sprint(value)) {
		id, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		*l = append(*l, queue.ID(id))
	}
	return nil
}
