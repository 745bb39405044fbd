package main

import (
	"fmt"
	"time"
)

// share is how long one side of a comparison may take before it gets no more rounds.
const share = 15 * time.Second

// turn takes one value of one side of a comparison.
type turn struct {
	name string
	take func() error
}

// byTurns goes round the sides, so that a busy moment of the machine does not fall on one alone.
func (b *bench) byTurns(turns []turn) error {
	spent := make([]time.Duration, len(turns))
	for range b.rounds {
		for i, t := range turns {
			if spent[i] > share {
				continue
			}
			start := time.Now()
			if err := t.take(); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			spent[i] += time.Since(start)
		}
	}
	return nil
}
