package engine

import (
	"sync"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

const (
	progressEvery = 500 * time.Millisecond
	// speedSamples is over how many reports the speed is taken, since the system accepts bytes in bursts.
	speedSamples = 10
)

// progressReporter passes an attempt's progress on, once in each progressEvery at most.
type progressReporter struct {
	observer Observer
	id       queue.ID
	start    time.Time

	mu              sync.Mutex
	samples         []sample
	reported, ended bool
}

type sample struct {
	at   time.Time
	sent int64
}

func (r *progressReporter) report(sent, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := sample{time.Now(), sent}
	if len(r.samples) == 0 || sent < r.samples[len(r.samples)-1].sent { // it has begun, or begun again
		r.samples = []sample{now}
	}
	if r.ended || now.at.Sub(r.samples[len(r.samples)-1].at) < progressEvery {
		return
	}
	oldest := r.samples[0]
	speed := float64(sent-oldest.sent) / now.at.Sub(oldest.at).Seconds()
	r.samples, r.reported = append(r.samples[max(0, len(r.samples)-speedSamples):], now), true
	r.observer.Progress(queue.Progress{ID: r.id, Sent: sent, Total: total, BytesPerSecond: int64(speed)})
}

// end withdraws what was reported, and lets nothing more through.
func (r *progressReporter) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if r.reported {
		r.observer.Progress(queue.Progress{ID: r.id})
	}
}
