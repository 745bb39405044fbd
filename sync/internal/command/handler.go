// Package command is the handler for programs.
package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

// noPrompts keeps tools that find no terminal from asking for a password in a window, where nobody may be looking.
var noPrompts = []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never"}

// Handler runs commands.
type Handler struct {
	prober    work.Prober
	dir       home.Dir
	networkUp func() bool

	left   []tree
	tidied sync.Once
}

// New makes a handler. One that is to run commands must be made with the sender's lock held and before any has started,
// since it takes those that it finds running for the leftovers of a killed Outbox.
func New(dir home.Dir, prober work.Prober, networkUp func() bool) *Handler {
	return &Handler{prober: prober, dir: dir, networkUp: networkUp, left: recordedTrees(dir)}
}

// Traits implements [work.Handler].
func (*Handler) Traits() queue.Traits { return queue.Traits{} }

// CheckTask implements [work.TaskChecker].
func (*Handler) CheckTask(_ context.Context, t task.Task) error {
	_, err := find(t.Action.(*task.Command).Command)
	return err
}

// Watch ends what a killed Outbox left running, at the start.
func (h *Handler) Watch(context.Context, work.Signals) { h.endLeftovers() }

func (h *Handler) endLeftovers() {
	h.tidied.Do(func() {
		for _, t := range h.left {
			endLeftover(t)
			_ = os.Remove(recordPath(h.dir, t.Marker))
		}
	})
}

// Attempt runs the command once, if the backend that it needs answers.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	action, err := task.ActionOf[*task.Command](w.Payload)
	if err != nil {
		return work.Reject("It cannot be run: "+err.Error(), "cancel it")
	}
	h.endLeftovers()
	if !w.SkipProbe {
		if outage, out := h.outage(ctx, w); out {
			return outage
		}
	}
	var output tail
	o := run(ctx, action.Command, h.dir, &output, &output)
	o.Response = work.Response{Body: output.bytes(), Truncated: output.dropped}
	if !work.Is[work.Retry](o) {
		return o
	}
	if outage, out := h.outage(ctx, w); out {
		outage.Response = o.Response
		return outage
	}
	if w.Item.Origin == "" && !h.networkUp() {
		o.Verdict = work.Offline{}
	}
	return o
}

func (h *Handler) outage(ctx context.Context, w work.Work) (_ work.Outcome, out bool) {
	if w.Item.Origin == "" {
		return work.Outcome{}, false
	}
	probe := h.prober.Probe(ctx, w)
	if ctx.Err() != nil {
		return work.Stopped, true
	}
	return work.Outcome{Verdict: work.Unreachable{}, What: probe.Cause}, probe.Failed()
}

// Output runs a command that must succeed, and returns what it printed. Its errors quote only its standard error.
func Output(ctx context.Context, c queue.Command, dir home.Dir) (string, error) {
	if _, err := os.Stat(string(c.Dir)); err != nil {
		c.Dir = queue.Bytes(dir.String()) // few such commands care where they run
	}
	var stdout, stderr tail
	if o := run(ctx, c, dir, &stdout, &stderr); !o.Succeeded() {
		return "", errors.New(o.What)
	}
	printed, err := io.ReadAll(text.Decode(bytes.NewReader(stdout.bytes())))
	return string(printed), err
}

func run(parent context.Context, c queue.Command, dir home.Dir, stdout, stderr *tail) work.Outcome {
	path, err := find(c)
	if err != nil {
		return work.Reject("It cannot be run: "+err.Error(), "mend that, then retry")
	}
	timeout := cmp.Or(c.Timeout, queue.DefaultCommandTimeout)
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()

	cmd := &exec.Cmd{
		Path: path, Args: queue.Convert[string](c.Args), Dir: string(c.Dir), Env: environment(c),
		Stdout: stdout, Stderr: stderr,
		WaitDelay: time.Second, // a daemon that it started may keep its output open
	}
	ended, err := runTree(ctx, cmd, dir)
	switch {
	case errors.Is(err, errUnrecorded), cmd.ProcessState == nil && work.IsShortage(err):
		return work.Short(err)
	case cmd.ProcessState == nil:
		return work.Reject("It could not be started: "+err.Error(), "mend that, then retry")
	case ended && parent.Err() != nil:
		return work.Stopped
	case ended:
		return work.Fail(c.Program() + " timed out after " + text.About(timeout) + tellingLine(c, stderr.bytes()))
	}
	return judge(c, cmd.ProcessState.ExitCode(), cmd.ProcessState.String(), stderr.bytes())
}

// environment lays what was kept over the resident's own, so that today's SSH_AUTH_SOCK is used. The last of a name wins.
func environment(c queue.Command) []string {
	return slices.Concat(os.Environ(), noPrompts, []string{"PWD=" + string(c.Dir)}, queue.Convert[string](c.Base), queue.Convert[string](c.Env))
}

// tail keeps the end of what is written to it.
type tail struct {
	kept    []byte
	dropped bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.dropped = t.dropped || len(t.kept) > queue.MaxOutput
	if len(t.kept) > 2*queue.MaxOutput {
		t.kept = append(t.kept[:0], t.bytes()...)
	}
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.kept[max(0, len(t.kept)-queue.MaxOutput):] }
