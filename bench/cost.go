package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// idleCost watches residents that have nothing to do now. They all run at once, since none is busy.
func (b *bench) idleCost(ctx context.Context) error {
	cases := []struct {
		name  string
		setUp [][]string
	}{
		{"an empty queue", nil},
		{"work waiting for later", [][]string{
			{"send", "--not-before", "1h", "-d", "x", b.server.URL},
			{"job", "add", "backup", "--every", "6h", "--", "true"},
		}},
	}
	wakeUps, memory := make(sample, len(cases)*b.rounds), make(sample, len(cases)*b.rounds)
	var group errgroup.Group
	for i := range wakeUps {
		p, err := b.newProgram()
		for _, args := range cases[i/b.rounds].setUp {
			if err == nil {
				_, err = timeProcess(p.command(ctx, args...))
			}
		}
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		group.Go(func() error {
			return p.reside(ctx, func(r resident) (err error) {
				wakeUps[i], memory[i], err = b.watchIdle(r.pid)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprint(b.out, "| the idle resident, with its icon | wake-ups a second | MB resident |\n|---|---|---|\n")
	for i, c := range cases {
		fmt.Fprintf(b.out, "| %s | %s | %s |\n", c.name, wakeUps[i*b.rounds:][:b.rounds], memory[i*b.rounds:][:b.rounds])
	}
	fmt.Fprintln(b.out)
	return nil
}

func (b *bench) watchIdle(p pid) (wakeUps, megabytes float64, err error) {
	time.Sleep(b.idle / 10)
	before, errBefore := p.wakeUps()
	time.Sleep(b.idle)
	after, errAfter := p.wakeUps()
	megabytes, err = p.megabytes("VmRSS")
	return (after - before) / b.idle.Seconds(), megabytes, errors.Join(errBefore, errAfter, err)
}

// sendProcess times "outbox send" and curl by turns, each as a whole process.
func (b *bench) sendProcess(ctx context.Context) error {
	p, err := b.newProgram()
	if err != nil {
		return err
	}
	h := newHeat("ms for a whole process that posts 1 KiB", lower)
	args := []string{"-s", "-d", string(body), b.server.URL}
	err = p.reside(ctx, func(resident) error {
		for range b.rounds {
			for _, name := range []string{ours, "curl"} {
				var took sample
				for range b.sends {
					cmd := exec.CommandContext(ctx, "curl", args...)
					if name == ours {
						cmd = p.command(ctx, append([]string{"send"}, args...)...)
					}
					one, err := timeProcess(cmd)
					if err != nil {
						return err
					}
					if _, err := b.server.await(ctx, 1, int64(len(body))); err != nil {
						return err
					}
					took = append(took, one)
				}
				h.add(name, took.median())
			}
		}
		return nil
	})
	return b.finish(err, h)
}

// largeBody takes the peak memory of the process that queues a file, and of the one that sends it.
func (b *bench) largeBody(ctx context.Context) error {
	p, err := b.newProgram()
	if err != nil {
		return err
	}
	file := filepath.Join(p.home, "large")
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Truncate(file, b.body)); err != nil {
		return err
	}
	return p.reside(ctx, func(r resident) error {
		queueing, err := peakOf(p.command(ctx, "send", "-T", file, b.server.URL+"/large"))
		if err != nil {
			return err
		}
		if _, err := b.server.await(ctx, 1, b.body); err != nil {
			return err
		}
		sending, err := r.pid.megabytes("VmHWM")
		fmt.Fprintf(b.out, "| peak MB for a body of %d MiB | |\n|---|---|\n| queueing | %s |\n| sending | %s |\n\n",
			b.body>>20, figure(queueing), figure(sending))
		return err
	})
}

// peakOf runs a command, and keeps asking for its peak memory.
// The figure that wait gives would count this process's too.
func peakOf(cmd *exec.Cmd) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for ; ; time.Sleep(time.Millisecond) {
		now, err := pid(cmd.Process.Pid).megabytes("VmHWM")
		if err != nil { // it has ended
			return peak, cmd.Wait()
		}
		peak = now
	}
}
