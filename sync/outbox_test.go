package sync_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	outbox "github.com/outbox/outbox/sync"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func submit(t *testing.T, box *outbox.Outbox, name string) string {
	t.Helper()
	id, err := box.Submit(t.Context(), name, nil, outbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestWhichErrorsAreRetried(t *testing.T) {
	refused := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	withSecret := &url.Error{URL: "https://a.example/?key=SECRET", Err: refused}
	cases := map[string]struct {
		first   func() error
		retried bool
	}{
		"network":        {func() error { return fmt.Errorf("upload: %w", refused) }, true},
		"timeout":        {func() error { return context.DeadlineExceeded }, true},
		"asked":          {func() error { return outbox.RetryAfter(errors.New("429"), time.Millisecond) }, true},
		"unknown":        {func() error { return errors.New("odd") }, false},
		"full disk":      {func() error { return &fs.PathError{Op: "write", Err: syscall.ENOSPC} }, false},
		"no descriptors": {func() error { return &fs.PathError{Op: "open", Err: syscall.EMFILE} }, true},
		"told":           {func() error { return outbox.Permanent(refused) }, false},
		"panic":          {func() error { panic("boom") }, false},
		"secret in it":   {func() error { return outbox.Permanent(withSecret) }, false},
	}
	box, run, stop := open()
	defer stop()
	for name, c := range cases {
		tries := 0
		check(box.Handle(name, func(context.Context, *outbox.Job) error {
			if tries++; tries == 1 {
				return c.first()
			}
			return nil
		}))
	}
	run()
	for name, c := range cases {
		id := submit(t, box, name)
		err := box.Wait(t.Context(), id)
		if errors.Is(err, outbox.ErrStopped) == c.retried || strings.Contains(fmt.Sprint(err), "SECRET") {
			t.Errorf("%s: %v", name, err)
		}
		if !c.retried {
			check(errors.Join(box.Retry(t.Context(), id), box.Wait(t.Context(), id)))
		}
	}
}

func TestWorkWaitsForAProcessThatHasItsFunction(t *testing.T) {
	dir := t.TempDir()
	session := func(name string, during func(*outbox.Outbox)) {
		box, err := outbox.Open(dir)
		check(errors.Join(err, box.Handle(name, func(context.Context, *outbox.Job) error { return nil })))
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- box.Run(ctx) }()
		during(box)
		cancel()
		check(errors.Join(<-ended, box.Close()))
	}
	var id string
	session("old", func(box *outbox.Outbox) {
		id = submit(t, box, "new")
		check(box.Wait(t.Context(), submit(t, box, "old")))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if err := box.Wait(ctx, id); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with no function: %v", err)
		}
		if box.Handle("old", nil) == nil || box.Handle("command", nil) == nil {
			t.Error("a name that is taken was not refused")
		}
	})
	session("new", func(box *outbox.Outbox) { check(box.Wait(t.Context(), id)) })
}

const program = `package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	outbox "github.com/outbox/outbox/sync"
)

func main() {
	ctx := context.Background()
	box, err := outbox.Open("data")
	if err != nil {
		log.Fatal(err)
	}
	box.Set(ctx, "jobs.floor", "1ms")
	box.Set(ctx, "jobs.cap", "1ms")
	box.Handle("flaky", func(_ context.Context, job *outbox.Job) error {
		if fmt.Println("try", job.Attempts); job.Attempts < 2 {
			return outbox.RetryAfter(errors.New("not yet"), 0)
		}
		return nil
	})
	go box.Run(ctx)
	id, err := box.Submit(ctx, "flaky", nil, outbox.Options{})
	fmt.Println(err, box.Wait(ctx, id))
}
`

func TestAnotherModuleBuildsWithNoCgoAndNoToolkit(t *testing.T) {
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	check(err)
	for name, content := range map[string]string{
		"go.mod":  "module example.com/app\n\ngo 1.26\n",
		"main.go": program,
	} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	goTool := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		output, err := cmd.Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("go %s: %s", args, failed.Stderr)
		}
		check(err)
		return string(output)
	}
	goTool("work", "init", ".", root)
	if got := goTool("run", "."); got != "try 0\ntry 1\ntry 2\n<nil> <nil>\n" {
		t.Errorf("it printed %q", got)
	}
	if imports := goTool("list", "-deps", "."); strings.Contains(imports, "fyne.io") ||
		!strings.Contains(imports, "modernc.org/sqlite") {
		t.Errorf("it imports:\n%s", imports)
	}
}

func TestATransportGetsTheAnswerThatAnotherSenderKept(t *testing.T) {
	server, dir := notes(), t.TempDir()
	defer server.Close()
	sender, caller := openAt(t, dir), openAt(t, dir)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = sender.Run(ctx) })

	for path, want := range map[string]string{"/notes": "200 done", "/old": "410 cancelled"} {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, server.URL+path, nil)
		check(err)
		response, err := caller.Transport(time.Minute).RoundTrip(request)
		check(err)
		body, err := io.ReadAll(response.Body)
		check(errors.Join(err, response.Body.Close()))
		item, err := caller.Get(ctx, response.Header.Get("Outbox-Item"))
		if got := fmt.Sprint(response.StatusCode, " ", item.State); got != want || !strings.Contains(string(body), path) {
			t.Errorf("%s: got %s with %s (%v), want %s", path, got, body, err, want)
		}
	}
}

func openAt(t *testing.T, dir string) *outbox.Outbox {
	t.Helper()
	box, err := outbox.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = box.Close() })
	return box
}

// A program that exits as soon as it has its answer must not leave the request to be sent again.
func TestATransportsAnswerIsRecordedWhenItReturns(t *testing.T) {
	server, box := notes(), openAt(t, t.TempDir())
	defer server.Close()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = box.Run(ctx) })

	for range 20 {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/notes", nil)
		check(err)
		response, err := box.Transport(time.Minute).RoundTrip(request)
		check(err)
		check(response.Body.Close())
		if item, err := box.Get(ctx, response.Header.Get("Outbox-Item")); item.State != outbox.Done {
			t.Fatalf("it is %s (%v)", item.State, err)
		}
	}
}
