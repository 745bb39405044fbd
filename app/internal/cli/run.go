package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/curl"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
)

// taskFlags are the flags that run and job share.
type taskFlags struct {
	set                  *pflag.FlagSet
	env, ignore, headers []string
	unmetered, onPower   bool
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
func newCommand() (*task.Command, error) {
	dir, err := os.Getwd()
	return &task.Command{Command: queue.Command{Dir: queue.Bytes(dir)}}, err
}

// apply sets on a task what was given, and refuses the flags of other kinds.
func (f *taskFlags) apply(t *task.Task, args []string) error {
	if _, isCommand := t.Action.(*task.Command); len(args) > 0 && !isCommand {
		return queue.Invalidf("a job of the kind %s takes no command", t.Kind())
	}
	own := flagsOf(t.Action)
	for _, other := range task.Blanks() {
		for _, name := range flagsOf(other) {
			if f.set.Changed(name) && !slices.Contains(own, name) {
				return queue.Invalidf("--%s does not go with a job of the kind %s", name, t.Kind())
			}
		}
	}
	if f.set.Changed("unmetered") {
		t.Conditions.Set(queue.Unmetered, f.unmetered)
	}
	if f.set.Changed("on-power") {
		t.Conditions.Set(queue.OnPower, f.onPower)
	}
	if err := f.applyLists(t.Action, args); err != nil {
		return err
	}
	return setFields(fieldsOf(t.Action), f.set)
}

// listFlags are the flags of each kind that can be given more than once.
var listFlags = map[queue.Kind][]string{
	queue.KindCommand: {"env"}, queue.KindExport: {"header"}, queue.KindFolder: {"ignore"},
}

func fieldsOf(action task.Action) []config.Setting {
	if e, isExport := action.(*task.Export); isExport {
		return append(e.Fields(), e.RequestFields()...)
	}
	return action.Fields()
}

func flagsOf(action task.Action) []string {
	names := slices.Clone(listFlags[action.Kind()])
	for _, field := range fieldsOf(action) {
		names = append(names, field.Key)
	}
	return names
}

func (f *taskFlags) applyLists(action task.Action, args []string) error {
	switch a := action.(type) {
	case *task.Command:
		if len(args) > 0 {
			a.SetArgs(args, os.LookupEnv)
		}
		for _, entry := range f.env {
			if err := a.SetEnv(entry, os.LookupEnv); err != nil {
				return err
			}
		}
	case *task.Export:
		changes := http.Header{}
		for _, line := range f.headers {
			if err := curl.AddHeader(changes, line); err != nil {
				return err
			}
		}
		a.ChangeHeaders(changes)
	case *task.Folder:
		if f.set.Changed("ignore") {
			a.Ignore = slices.DeleteFunc(f.ignore, func(glob string) bool { return glob == "" })
		}
	}
	return nil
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
	var options queue.Options
	cmd.Flags().StringVar(&options.Label, "label", "", "`TEXT` to show in place of the command")
	cmd.Flags().StringVar(&options.Group, "group", "", "run the items of this `GROUP` in order, one at a time")
	cmd.Flags().BoolVar(&options.Replace, "replace", false, "cancel the group's older items")
	wait := cmd.Flags().Bool("wait", false, "wait, and print the end of its output in place of the id")
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) (err error) {
		var t task.Task
		if t.Action, err = newCommand(); err != nil {
			return err
		}
		if err := flags.apply(&t, args); err != nil {
			return err
		}
		id, err := c.outbox.Items.EnqueueTask(ctx, t, options)
		if err != nil {
			return fmt.Errorf("nothing was queued: %w", err)
		}
		c.sayCaveats(ctx, t.Conditions)
		return c.queued(ctx, id, *wait)
	})
	return cmd
}

func (c *cli) sayCaveats(ctx context.Context, conditions queue.Conditions) {
	for _, caveat := range c.outbox.Jobs.Caveats(ctx, conditions) {
		c.say("warning: %s", caveat)
	}
}
