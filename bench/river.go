package main

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

type riverQueue struct {
	db     *sql.DB
	client *river.Client[*sql.Tx]
}

type postArgs struct {
	Body string `json:"body"`
}

func (postArgs) Kind() string { return "post" }

// riverPolling opens River with a fetch cool-down and poll interval, or with its own for zero.
func riverPolling(every time.Duration) opener {
	return func(ctx context.Context, dir string, to *server) (durableQueue, error) {
		db, err := openPeerDB(ctx, dir)
		if err != nil {
			return nil, err
		}
		driver, quiet := riversqlite.New(db), slog.New(slog.DiscardHandler)
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
		if err != nil {
			return nil, err
		}
		if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
			return nil, err
		}
		workers := river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[postArgs]) error {
			return to.post(ctx, []byte(job.Args.Body))
		}))
		client, err := river.NewClient(driver, &river.Config{
			Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: concurrency}},
			Workers: workers, FetchCooldown: every, FetchPollInterval: every, Logger: quiet,
		})
		return riverQueue{db, client}, err
	}
}

func (q riverQueue) enqueue(ctx context.Context) error {
	_, err := q.client.Insert(ctx, postArgs{string(body)}, nil)
	return err
}

func (q riverQueue) work(ctx context.Context) error {
	lasting := context.WithoutCancel(ctx)
	if err := q.client.Start(lasting); err != nil {
		return err
	}
	<-ctx.Done()
	return q.client.Stop(lasting)
}

func (q riverQueue) close() error { return q.db.Close() }
