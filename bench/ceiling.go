package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"sync"
)

// ceiling is the least that a queue on SQLite can do: one table with no index, and one statement for a whole batch.
// It has no retries, history or counts, and sends only what was there when it began.
type ceiling struct {
	db            *sql.DB
	to            *server
	inserts       []*sql.Stmt // by the number of rows, less one
	claim, finish *sql.Stmt

	writing sync.Mutex
	joining sync.Mutex
	next    *batch
}

// batch is the enqueues that share a commit.
type batch struct {
	bodies []any
	done   chan struct{}
	err    error
}

func openCeiling(ctx context.Context, dir string, to *server) (durableQueue, error) {
	db, err := openPeerDB(ctx, dir)
	if err != nil {
		return nil, err
	}
	q := &ceiling{db: db, to: to}
	_, err = db.ExecContext(ctx, "CREATE TABLE items (id INTEGER PRIMARY KEY, state INTEGER DEFAULT 2, body BLOB)")
	prepare := func(query string) (statement *sql.Stmt) {
		if err == nil {
			statement, err = db.PrepareContext(ctx, query)
		}
		return statement
	}
	for more := range concurrency {
		q.inserts = append(q.inserts, prepare("INSERT INTO items (body) VALUES (?)"+strings.Repeat(", (?)", more)))
	}
	// The states are 2, 3 and 4, since SQLite stores 0 and 1 in no byte, and a row that changes its size is moved.
	q.claim = prepare("UPDATE items SET state = 3 WHERE id > ?1 AND id <= ?1 + ?2 RETURNING id, body")
	q.finish = prepare("UPDATE items SET state = 4 WHERE id IN (SELECT value FROM json_each(?))")
	return q, err
}

// enqueue joins the next batch. The first to join commits it.
func (q *ceiling) enqueue(ctx context.Context) error {
	q.joining.Lock()
	first := q.next == nil
	if first {
		q.next = &batch{done: make(chan struct{})}
	}
	mine := q.next
	mine.bodies = append(mine.bodies, body)
	q.joining.Unlock()
	if !first {
		<-mine.done
		return mine.err
	}

	q.writing.Lock()
	defer q.writing.Unlock()
	runtime.Gosched() // so that those whom the last commit freed can join
	q.joining.Lock()
	q.next = nil
	q.joining.Unlock()
	// With a context that can end, the driver starts a goroutine for each statement.
	_, mine.err = q.inserts[len(mine.bodies)-1].ExecContext(context.WithoutCancel(ctx), mine.bodies...)
	close(mine.done)
	return mine.err
}

type posted struct {
	id  int
	err error
}

func (q *ceiling) work(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	results := make(chan posted, concurrency)
	var finished []int
	for claimed, running := 0, 0; ; {
		bodies, err := q.pass(ctx, finished, claimed, concurrency-running)
		claimed, running = claimed+len(bodies), running+len(bodies)
		if err != nil || running == 0 {
			return err
		}
		for id, content := range bodies {
			go func() { results <- posted{id, q.to.post(ctx, content)} }()
		}
		for finished = finished[:0]; len(finished) == 0 || len(results) > 0; running-- {
			result := <-results
			if result.err != nil {
				return result.err
			}
			finished = append(finished, result.id)
		}
	}
}

// pass records some results and claims the next items, in one commit.
func (q *ceiling) pass(ctx context.Context, finished []int, after, room int) (map[int][]byte, error) {
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	ids, _ := json.Marshal(finished) // numbers cannot fail
	if _, err := tx.StmtContext(ctx, q.finish).ExecContext(ctx, string(ids)); err != nil {
		return nil, err
	}
	rows, err := tx.StmtContext(ctx, q.claim).QueryContext(ctx, after, room)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	bodies := map[int][]byte{}
	for rows.Next() {
		var id int
		var content []byte
		if err := rows.Scan(&id, &content); err != nil {
			return nil, err
		}
		bodies[id] = content
	}
	return bodies, errors.Join(rows.Err(), tx.Commit())
}

func (q *ceiling) close() error { return q.db.Close() }
