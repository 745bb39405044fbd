// Package command is the handler for programs.
package command

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/sync/internal/work"
)

// noPrompts keeps tools that find no terminal from asking for a password in a window, where nobody may be looking.
var noPrompts = []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never"}

// Handler runs commands.
type Handler struct {
	work.Prober // for --needs
	Dir         home.Dir
	NetworkUp   func() bool

	tidied sync.Once
}

// Keep ends what a killed Outbox left running, at the start.
func (h *Handler) Keep(context.Context, work.News) { h.endLeftovers() }

func (h *Handler) endLeftovers() { h.tidied.Do(func() { endRecordedTrees(h.Dir) }) }

// Attempt runs the command once, if the backend that it needs answers.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	task, err := queue.TaskOf(w.Payload.Spec)
	if err != nil {
		return work.Reject("It cannot be run: "+err.Error(), "cancel it")
	}
	h.endLeftovers()
	if !w.Insist {
		if outage, out := h.outage(ctx, w); out {
			return outage
		}
	}
	o := h.run(ctx, *task.Command)
	if o.Verdict != work.Retry {
		return o
	}
	if outage, out := h.outage(ctx, w); out {
		outage.Output, outage.Truncated = o.Output, o.Truncated
		return outage
	}
	o.Offline = w.Item.Origin == "" && !h.NetworkUp()
	return o
}

func (h *Handler) outage(ctx context.Context, w work.Work) (_ work.Outcome, out bool) {
	if w.Item.Origin == "" {
		return work.Outcome{}, false
	}
	probe := h.Probe(ctx, w)
	if ctx.Err() != nil {
		return work.Stopped, true
	}
	return work.Outcome{Verdict: work.Unreachable, What: probe.Cause}, probe != work.Probe{}
}

func (h *Handler) run(parent context.Context, c queue.Command) work.Outcome {
	path, err := Find(c)
	if err != nil {
		return work.Reject("It cannot be run: "+err.Error(), "mend that, then retry")
	}
	timeout := cmp.Or(c.Timeout, queue.DefaultCommandTimeout)
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()

	var output tail
	cmd := &exec.Cmd{
		Path: path, Args: queue.Convert[string](c.Args), Dir: string(c.Dir), Env: environment(c),
		Stdout: &output, Stderr: &output,
		WaitDelay: time.Second, // a daemon that it started may keep its output open
	}
	ended, err := runTree(ctx, cmd, h.Dir)

	var o work.Outcome
	switch {
	case cmd.ProcessState == nil && errors.Is(err, errUnrecorded):
		o = work.Outcome{Verdict: work.Retry, What: "It could not be started: " + err.Error()}
	case cmd.ProcessState == nil:
		o = work.Reject("It could not be started: "+err.Error(), "mend that, then retry")
	case ended && parent.Err() != nil:
		o = work.Stopped
	case ended:
		o = work.Outcome{Verdict: work.Retry, What: c.Program() + " timed out after " + text.About(timeout) + tellingLine(c, output.bytes())}
	default:
		o = judge(c, cmd.ProcessState.ExitCode(), cmd.ProcessState.String(), output.bytes())
	}
	o.Output, o.Truncated = output.bytes(), output.dropped
	return o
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
	if t.dropped = t.dropped || len(t.kept) > queue.MaxOutput; len(t.kept) > 2*queue.MaxOutput {
		t.kept = append(t.kept[:0], t.bytes()...)
	}
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.kept[max(0, len(t.kept)-queue.MaxOutput):] }
