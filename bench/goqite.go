package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"maragu.dev/goqite"
	"maragu.dev/goqite/jobs"
)

type goqiteQueue struct {
	db     *sql.DB
	queue  *goqite.Queue
	runner *jobs.Runner
}

// goqite leaves its schema for the user to run, in a file of its module.
var goqiteSchema = sync.OnceValues(func() ([]byte, error) {
	module, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}",
		"maragu.dev/goqite").Output()
	if err != nil {
		return nil, fmt.Errorf("find goqite's module: %w", err)
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "schema_sqlite.sql"))
})

// goqitePolling opens goqite with a poll interval, or with its own for zero.
func goqitePolling(every time.Duration) opener {
	return func(ctx context.Context, dir string, to *server) (durableQueue, error) {
		schema, err := goqiteSchema()
		if err != nil {
			return nil, err
		}
		db, err := openPeerDB(ctx, dir)
		if err != nil {
			return nil, err
		}
		q := goqiteQueue{db: db, queue: goqite.New(goqite.NewOpts{DB: db, Name: "posts"})}
		q.runner = jobs.NewRunner(jobs.NewRunnerOpts{Queue: q.queue, Limit: concurrency, PollInterval: every})
		q.runner.Register("post", to.post)
		_, err = db.ExecContext(ctx, string(schema))
		return q, err
	}
}

func (q goqiteQueue) enqueue(ctx context.Context) error {
	_, err := jobs.Create(ctx, q.queue, "post", goqite.Message{Body: body})
	return err
}

func (q goqiteQueue) work(ctx context.Context) error {
	q.runner.Start(ctx)
	return nil
}

func (q goqiteQueue) close() error { return q.db.Close() }
