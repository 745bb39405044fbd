package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
)

const doorsHeader = "| | through Outbox | beside it | | the aim |"

// sendProcess times "outbox send" and curl by turns, each as a whole process.
func (b *bench) sendProcess(ctx context.Context) error {
	h := newHeat("ms for `outbox send` as a whole process, beside curl", atMost(1.5))
	args := []string{"-s", "-d", string(body), b.server.URL}
	timing := func(name string, command func() *exec.Cmd) turn {
		return turn{name, func() error {
			took := make(sample, b.sends)
			for i := range took {
				var err error
				if took[i], err = timeProcess(command()); err != nil {
					return err
				}
				if _, err := b.server.await(ctx, 1, int64(len(body))); err != nil {
					return err
				}
			}
			h.add(name, took.median())
			return nil
		}}
	}
	err := b.withProgram(func(p program) error {
		return p.serve(ctx, func(headless) error {
			return b.byTurns([]turn{
				timing(ours, func() *exec.Cmd { return p.command(ctx, append([]string{"send"}, args...)...) }),
				timing("curl", func() *exec.Cmd { return exec.CommandContext(ctx, "curl", args...) }),
			})
		})
	})
	if err == nil {
		send, curl := h.samples[ours], h.samples["curl"]
		b.row(h.title, send, curl, ratio(send, curl), h.judge(send.over(curl)))
	}
	return err
}

// postItem queues a request for the server, through the resident's API.
func (b *bench) postItem(ctx context.Context, h headless) error {
	item := fmt.Sprintf(`{"url": "%s/notes", "body": "%s"}`, b.server.URL, body)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL+"/v1/items", strings.NewReader(item))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+h.Token)
	req.Header.Set("Content-Type", "application/json")
	return b.call(req, http.StatusAccepted)
}

func (b *bench) call(req *http.Request, status int) error {
	response, err := b.server.client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != status {
		return fmt.Errorf("the answer is %s: %s", response.Status, answer)
	}
	return err
}
