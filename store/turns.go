package store

import (
	"context"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/outbox/outbox/internal/home"
)

// SQLite gives its write lock to whoever asks at the right moment, so a process that commits again and again would
// keep the others out. A writer that has to wait therefore holds the waiting lock, and long work lets it go first.
const (
	lockPatience = 15 * time.Second // how long a connection waits for another process
	lockPoll     = time.Millisecond
	maxGiveWay   = 100 * time.Millisecond // a process that was stopped as it waited never takes its turn
)

// beginWriting begins the writer's transaction. Its connection gives up on the lock after one [lockPoll].
func (db *DB) beginWriting(s *session) error {
	const begin = "BEGIN IMMEDIATE"
	err := s.exec(begin)
	if !isBusy(err) {
		return err
	}
	if unlock, err := db.dir.ShareLock(home.WaitingLock); err == nil {
		defer unlock()
	}
	// Sleeps are far longer than asked for on some systems, and a test's clock may stand still.
	start := time.Now()
	for polls := lockPatience / lockPoll; isBusy(err) && polls > 0 && time.Since(start) < lockPatience; polls-- {
		err = s.exec(begin)
	}
	return err
}

func isBusy(err error) bool { return codeOf(err) == sqlite3.SQLITE_BUSY }

// GiveWay returns when the processes that are waiting to write have begun. Long work calls it between transactions.
func (db *DB) GiveWay(ctx context.Context) {
	for waited := time.Duration(0); waited < maxGiveWay && ctx.Err() == nil; waited += lockPoll {
		if free, err := db.dir.IsFree(home.WaitingLock); free || err != nil {
			return
		}
		time.Sleep(lockPoll)
	}
}
