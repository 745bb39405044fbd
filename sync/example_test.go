package sync_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"

	outbox "github.com/outbox/outbox/sync"
)

// open makes an outbox that retries quickly. A real program would use a folder that lasts, and the default waits.
func open() (box *outbox.Outbox, run, stop func()) {
	dir, err := os.MkdirTemp("", "outbox")
	check(err)
	box, err = outbox.Open(dir)
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	for _, key := range []string{"requests.floor", "requests.cap", "jobs.floor", "jobs.cap"} {
		check(box.Set(ctx, key, "10ms"))
	}
	var running sync.WaitGroup
	run = func() { running.Go(func() { check(box.Run(ctx)) }) }
	stop = func() {
		cancel()
		running.Wait()
		check(errors.Join(box.Close(), os.RemoveAll(dir)))
	}
	return box, run, stop
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// A request outlasts a server's bad moment.
func Example() {
	answers := make(chan int, 2)
	answers <- http.StatusServiceUnavailable
	answers <- http.StatusCreated
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := <-answers
		fmt.Println(r.Method, string(body), status)
		w.WriteHeader(status)
	}))
	defer server.Close()

	box, run, stop := open()
	defer stop()
	run()

	ctx := context.Background()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader(`{"title":"x"}`))
	check(err)
	id, err := box.Send(ctx, request, outbox.Options{})
	check(err)
	fmt.Println(box.Wait(ctx, id))
	// Output:
	// POST {"title":"x"} 503
	// POST {"title":"x"} 201
	// <nil>
}

// A job goes on from its checkpoint after a failure.
func ExampleOutbox_Handle() {
	box, run, stop := open()
	defer stop()
	check(box.Handle("publish", func(_ context.Context, job *outbox.Job) error {
		pages := strings.Fields(string(job.Input))
		next, _ := strconv.Atoi(string(job.Checkpoint))
		for ; next < len(pages); next++ {
			if pages[next] == "two" && job.Attempts == 0 {
				fmt.Println("busy")
				return outbox.RetryAfter(errors.New("the printer is busy"), 0)
			}
			fmt.Println("published", pages[next])
			if err := job.Save([]byte(strconv.Itoa(next + 1))); err != nil {
				return err
			}
		}
		return nil
	}))
	run()

	ctx := context.Background()
	id, err := box.Submit(ctx, "publish", []byte("one two three"), outbox.Options{})
	check(err)
	check(box.Wait(ctx, id))
	// Output:
	// published one
	// busy
	// published two
	// published three
}

// A job that cannot work stays in the outbox until it is retried or cancelled.
func ExamplePermanent() {
	box, run, stop := open()
	defer stop()
	check(box.Handle("convert", func(context.Context, *outbox.Job) error {
		return outbox.Permanent(errors.New("that is not a picture"))
	}))
	run()

	ctx := context.Background()
	id, err := box.Submit(ctx, "convert", nil, outbox.Options{})
	check(err)
	if err := box.Wait(ctx, id); errors.Is(err, outbox.ErrStopped) {
		fmt.Println(err)
		check(box.Cancel(ctx, id))
	}
	// Output:
	// a001 has stopped: convert failed: that is not a picture; mend the cause, then retry.
}
