package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"
)

const costHeader = "| | measured | the aim |"

// idleCost watches residents that have nothing to do now. They all run at once, since none is busy.
func (b *bench) idleCost(ctx context.Context) error {
	cases := []struct {
		name    string
		wakeUps float64 // the aim
		setUp   [][]string
	}{
		{"an empty queue", 0, nil},
		{"work waiting for later", 5, [][]string{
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
				err = p.run(ctx, args...)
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
	for i, c := range cases {
		woken, held := wakeUps[i*b.rounds:][:b.rounds], memory[i*b.rounds:][:b.rounds]
		b.row("wake-ups a second, with "+c.name, woken, aim{lower, c.wakeUps, ""}.judge(woken.median()))
		b.row("MB resident, with "+c.name, held, aim{lower, 40, ""}.judge(held.median()))
	}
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
		b.row(fmt.Sprintf("peak MB while queueing a body of %s, and while sending it", humanize.IBytes(uint64(b.body))),
			figure(queueing)+" and "+figure(sending), aim{lower, 80, ""}.judge(max(queueing, sending)))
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
