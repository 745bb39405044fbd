package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/schedule"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
)

func (c *cli) jobCommand() *cobra.Command {
	onJob := func(verb, short string, act func(ctx context.Context, name string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Example: "  outbox job " + verb + " backup",
			Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeJobs,
			RunE: c.withOutbox(func(ctx context.Context, args []string) error { return act(ctx, args[0]) }),
		}
	}
	var wait, verify bool
	run := onJob("run", "Run a job now, and print its item's id", func(ctx context.Context, name string) error {
		if verify {
			if err := c.verify(ctx, name); err != nil {
				return err
			}
		}
		id, err := c.outbox.Jobs.Run(ctx, name)
		if err != nil {
			return err
		}
		return c.queued(ctx, id, wait)
	})
	run.Flags().BoolVar(&wait, "wait", false, "wait, and print the end of its output in place of the id")
	run.Flags().BoolVar(&verify, "verify", false,
		"first compare a folder with its server, and queue what is missing there")

	return parent(&cobra.Command{
		Use:     "job",
		Short:   "Keep named jobs: scheduled commands, exports and drop folders",
		Example: "  outbox job add backup --cron '30 2 * * *' -- restic backup ~/work\n  outbox job list",
	},
		c.jobAddCommand(), c.jobEditCommand(), c.jobListCommand(), c.jobShowCommand(), run,
		c.jobImportCommand(), c.jobExportCommand(),
		onJob("enable", "Start a job's schedule again", func(ctx context.Context, name string) error {
			return c.outbox.Jobs.SetEnabled(ctx, name, true)
		}),
		onJob("disable", "Stop a job's schedule, and cancel a run that is waiting",
			func(ctx context.Context, name string) error { return c.outbox.Jobs.SetEnabled(ctx, name, false) }),
		onJob("remove", "Delete a job; the uploads that it has queued stay",
			func(ctx context.Context, name string) error { return c.outbox.Jobs.Remove(ctx, name) }),
	)
}

// jobFlags defines the flags of job add and job edit.
func jobFlags(cmd *cobra.Command) *taskFlags {
	set := cmd.Flags()
	set.String("every", "", "run at this `INTERVAL`")
	set.String("cron", "", "run at the times of this cron `EXPRESSION`")
	set.String("tz", "", "the time `ZONE` of --cron (default: this computer's)")
	set.String("after", "", "run each time this `JOB` succeeds")
	set.String("ping", "", "tell the monitor at this `URL` when a run begins, succeeds and fails")
	flags := newTaskFlags(set)
	set.BoolVar(&flags.retry, "retry", true,
		"try a command again when it fails; if false, wait for its next scheduled time")
	set.String("export", "", "send the new records of this JSON Lines, CSV, TSV or SQLite `FILE`")
	set.String("query", "", "the `SQL` to export, which uses :cursor")
	set.String("cursor", "", "the `COLUMN` whose last value is :cursor")
	set.String("chunk", "", "send `N` records at a time (default 100)")
	set.StringP("method", "X", "", "the `METHOD` of an export: PUT, POST or PATCH (default PUT)")
	set.StringArrayVarP(&flags.headers, "header", "H", nil,
		"a `HEADER` of an export: 'Name: value'; 'Name:' removes it")
	set.String("format", "", "the `FORMAT` of an export: items, array, ndjson, csv or each (default items)")
	set.String("wrap", "", "the `KEY` that holds the records in the format items (default items)")
	set.String("folder", "", "watch this `FOLDER`: upload its files with --to, or else run the command")
	set.StringArrayVar(&flags.ignore, "ignore", nil, "leave out the files and folders that match this `GLOB`")
	set.String("to", "", "send the folder or the export to this `URL`; in an export's, {{chunk}} is a number")
	cmd.MarkFlagsMutuallyExclusive("every", "cron")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
			return queue.Invalidf("give the job's name, then its flags, then -- before any command")
		}
		return nil
	}
	return flags
}

func (c *cli) applyToJob(ctx context.Context, f *taskFlags, job *task.Job, command []string) error {
	typed := f.set.Lookup("to").Value
	to, err := c.outbox.Backends.ExpandS3(ctx, typed.String())
	if err := cmp.Or(err, typed.Set(to)); err != nil {
		return err
	}
	if f.set.Changed("every") {
		job.Schedule = schedule.Schedule{}
	} else if f.set.Changed("cron") {
		job.Schedule.Every = 0
	}
	if err := setFields(append(job.ScheduleFields(), job.OptionFields()...), f.set); err != nil {
		return err
	}
	return f.apply(&job.Task, command)
}

func (c *cli) jobAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME [flags] [-- COMMAND…]",
		Short: "Add a job",
		Long: `Add a job. It runs a command (after --, or --shell), sends a file's new records
(--export and --to), or uploads a folder (--folder and --to).

A scheduled job first runs at its next scheduled time, and not at once.`,
		Example: `  outbox job add backup --cron '30 2 * * *' --on-power -- restic backup ~/work
  outbox job add forget --after backup -- restic forget --keep-daily 7
  outbox job add site --folder ~/site/src --shell 'make && make upload'
  outbox job add events --every 15m --export events.jsonl --to https://api.example.com/v1/events
  outbox job add notes --every 1h --export app.db --cursor id --to https://api.example.com/v1/notes \
    --query 'SELECT * FROM notes WHERE id > :cursor'
  outbox job add photos --folder ~/Field --to https://dav.example.com/photos`,
	}
	flags := jobFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "print an export's first request, and add nothing")
	reveal := cmd.Flags().Bool("reveal", false, "with --dry-run, show secrets")
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) (err error) {
		job := task.Job{Name: args[0]}
		switch {
		case cmd.Flags().Changed("export"):
			job.Action = &task.Export{}
		case cmd.Flags().Changed("folder") && (cmd.Flags().Changed("to") || len(args) == 1 && flags.shell == ""):
			job.Action = &task.Folder{}
		default:
			if job.Action, err = newCommand(); err != nil {
				return err
			}
		}
		if err := c.applyToJob(ctx, flags, &job, args[1:]); err != nil {
			return err
		}
		if *dryRun {
			return c.printFirstRequest(ctx, job, *reveal)
		}
		if err := c.outbox.Jobs.Add(ctx, job); err != nil {
			return err
		}
		if !job.Watches() {
			c.say("to see that it works, try it now: outbox job run %s --wait", text.ShellWords(job.Name))
		}
		return c.savedJob(ctx, "Added", job.Name)
	})
	return cmd
}

func (c *cli) jobEditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit NAME [flags] [-- COMMAND…]",
		Short: "Change a job",
		Long:  "Change a job. What you do not mention stays as it is. An empty value puts back\nthe default.",
		Example: `  outbox job edit backup --every 12h --on-power=false
  outbox job edit backup -- restic backup ~/work ~/mail`,
		ValidArgsFunction: c.completeJobs,
	}
	flags := jobFlags(cmd)
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) error {
		job, _, err := c.outbox.Jobs.Get(ctx, args[0])
		if err != nil {
			return err
		}
		job = job.Revealed()
		if err := c.applyToJob(ctx, flags, &job.Job, args[1:]); err != nil {
			return err
		}
		if err := c.outbox.Jobs.Edit(ctx, job.Job); err != nil {
			return err
		}
		return c.savedJob(ctx, "Changed", job.Name)
	})
	return cmd
}

// savedJob says when a job will run, and what might keep it from that.
func (c *cli) savedJob(ctx context.Context, verb, name string) error {
	job, _, err := c.outbox.Jobs.Get(ctx, name)
	if err != nil {
		return err
	}
	c.sayCaveats(ctx, job.Conditions)
	c.warnIfJobsIdle(ctx)
	next := ""
	if !job.NextSlot.IsZero() {
		next = " Its next run is " + text.Until(job.NextSlot, time.Now()) + "."
	}
	_, err = fmt.Fprintf(c.out, "%s %s.%s\n", verb, job.Name, next)
	return err
}

func (c *cli) warnIfJobsIdle(ctx context.Context) {
	if !c.outbox.Sender.State(ctx).Resident {
		c.say("jobs run only while Outbox does: start 'outbox' or 'outbox serve'")
	}
}
