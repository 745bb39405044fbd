package sync_test

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	outbox "github.com/outbox/outbox/sync"
)

func descriptors(t *testing.T) int {
	t.Helper()
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(open)
}

// waiting counts the goroutines that wait for a change. The sender has one of its own.
func waiting() int {
	stacks := make([]byte, 16<<20)
	return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("link.(*Subscription).Next("))
}

func TestThousandsOfWaitsShareAFewDescriptors(t *testing.T) {
	const waiters = 2000
	for name, sameProcess := range map[string]bool{"beside Run": true, "with another sender": false} {
		t.Run(name, func(t *testing.T) {
			dir, release := t.TempDir(), make(chan struct{})
			box := openAt(t, dir)
			sender := box
			if !sameProcess {
				sender = openAt(t, dir)
			}
			err := sender.Handle("job", func(context.Context, *outbox.Job) error {
				<-release
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
			var running, waits sync.WaitGroup
			defer running.Wait()
			defer stop()
			running.Go(func() { _ = sender.Run(ctx) })

			before := descriptors(t)
			for range waiters {
				waits.Go(func() {
					id, err := box.Submit(ctx, "job", nil, outbox.Options{})
					if err == nil {
						err = box.Wait(ctx, id)
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			for waiting() <= waiters && ctx.Err() == nil {
				time.Sleep(200 * time.Millisecond)
			}
			time.Sleep(200 * time.Millisecond) // for the sender to close the connections that announced each Submit
			if more := descriptors(t) - before; more > 30 {
				t.Errorf("%d waits hold %d descriptors", waiters, more)
			}
			close(release)
			waits.Wait()
		})
	}
}
