package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/queue"
)

// taskFlags are the flags that run and job share.
type taskFlags struct {
	set                *pflag.FlagSet
	env, ignore        []string
	unmetered, onPower bool
}

func newTaskFlags(set *pflag.FlagSet) *taskFlags {
	f := &taskFlags{set: set}
	set.String("needs", "", "wait until this `URL` answers: http, https, ssh://host or tcp://host:port")
	set.String("dir", "", "run in this `FOLDER` (default: the current one)")
	set.String("timeout", "", "end it after this `DURATION` (default 6h)")
	set.String("ok-on", "", "more exit `CODES` that count as success")
	set.String("fail-on", "", "exit `CODES` that are not worth a retry")
	set.StringArrayVar(&f.env, "env", nil, "keep a variable: `NAME` for its present value, or NAME=VALUE")
	set.BoolVar(&f.unmetered, "unmetered", false, "wait for a network that is not metered")
	set.BoolVar(&f.onPower, "on-power", false, "wait until the computer is plugged in")
	return f
}

// newCommand starts a command that runs where the user is.
func newCommand() (*queue.Command, error) {
	dir, err := os.Getwd()
	return &queue.Command{Dir: queue.Bytes(dir)}, err
}

// apply sets on a task what was given, and refuses the flags of other kinds.
func (f *taskFlags) apply(task *queue.Task, args []string) error {
	own := []string{"unmetered", "on-power"}
	for _, field := range task.Fields() {
		own = append(own, field.Key)
	}
	switch {
	case task.Command != nil:
		if own = append(own, "env"); len(args) > 0 {
			task.Command.SetArgs(args, os.LookupEnv)
		}
		for _, entry := range f.env {
			if err := task.Command.SetEnv(entry, os.LookupEnv); err != nil {
				return err
			}
		}
	case len(args) > 0:
		return queue.Invalidf("a job of the kind %s takes no command", task.Kind())
	case task.Folder != nil:
		if own = append(own, "ignore"); f.set.Changed("ignore") {
			task.Folder.Ignore = slices.DeleteFunc(f.ignore, func(glob string) bool { return glob == "" })
		}
	}
	for _, name := range []string{"needs", "dir", "timeout", "ok-on", "fail-on", "env", "export", "query", "cursor", "chunk", "folder", "ignore", "to"} {
		if f.set.Changed(name) && !slices.Contains(own, name) {
			return queue.Invalidf("--%s does not go with a job of the kind %s", name, task.Kind())
		}
	}
	if f.set.Changed("unmetered") {
		task.Conditions.Set(queue.Unmetered, f.unmetered)
	}
	if f.set.Changed("on-power") {
		task.Conditions.Set(queue.OnPower, f.onPower)
	}
	return setFields(task.Fields(), f.set)
}

func (c *cli) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND…",
		Short: "Queue a command, and print its id",
		Long: `Queue a command, and print its id once it is safe on the disk. It is run with no
shell and no terminal, in this folder and with this PATH and HOME, until it succeeds.`,
		Example: `  outbox run --needs ssh://git.example.com -- git push
  outbox run --unmetered --env RESTIC_PASSWORD -- restic backup ~/work
  outbox run --wait -- sh -c 'make && make upload'`,
	}
	cmd.Flags().SetInterspersed(false) // what follows the program's name is the program's
	flags := newTaskFlags(cmd.Flags())
	var errand queue.Errand
	cmd.Flags().StringVar(&errand.Label, "label", "", "`TEXT` to show in place of the command")
	cmd.Flags().StringVar(&errand.Group, "group", "", "run the items of this `GROUP` in order, one at a time")
	cmd.Flags().BoolVar(&errand.Replace, "replace", false, "cancel the group's older items")
	wait := cmd.Flags().Bool("wait", false, "wait, and print the end of its output in place of the id")
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) (err error) {
		if errand.Command, err = newCommand(); err != nil {
			return err
		}
		if err := flags.apply(&errand.Task, args); err != nil {
			return err
		}
		id, err := c.outbox.EnqueueCommand(ctx, errand)
		if err != nil {
			return fmt.Errorf("nothing was queued: %w", err)
		}
		c.sayCaveats(ctx, errand.Task)
		return c.queued(ctx, id, *wait)
	})
	return cmd
}

func (c *cli) sayCaveats(ctx context.Context, task queue.Task) {
	for _, caveat := range c.outbox.Caveats(ctx, task) {
		c.say("warning: %s", caveat)
	}
}
