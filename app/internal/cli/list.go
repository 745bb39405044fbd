package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/app/internal/wire"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

func (c *cli) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say what is waiting, and what needs attention",
		Example: `  outbox status
  outbox status --json | jq .waiting`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.withOutbox(func(ctx context.Context, _ []string) error {
		status, err := c.outbox.Status(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(c.out, wire.NewStatus(status))
		}
		troubled, err := c.outbox.Items.List(ctx, queue.Filter{States: queue.AttentionStates, Limit: 10})
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, status.Summary())
		for _, note := range status.Notes(time.Now()) {
			fmt.Fprintln(c.out, text.Line(note))
		}
		for _, it := range troubled {
			fmt.Fprintf(c.out, "\n%s  %s  %s\n      %s\n", it.ID, it.State, text.Shorten(it.Title(), 64), text.Line(it.Detail))
		}
		if more := status.Counts.Attention() - len(troubled); more > 0 {
			fmt.Fprintf(c.out, "\nand %d more: outbox list --state paused,failed\n", more)
		}
		if !status.Sender.Resident && status.Counts.Waiting() > 0 {
			c.say("Outbox is not running: start 'outbox' or 'outbox serve'")
		}
		return nil
	})
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func revealFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("reveal", false, "show secrets") }

func (c *cli) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the unfinished items, oldest first",
		Example: `  outbox list
  outbox list --state all --limit 20
  outbox list --backend api --state paused,failed --json`,
		Args: cobra.NoArgs,
	}
	picks := c.newPickFlags(cmd)
	limit := cmd.Flags().Uint32("limit", 0, "at most `N` items")
	asJSON, reveal := jsonFlag(cmd), revealFlag(cmd)
	cmd.RunE = c.withOutbox(func(ctx context.Context, _ []string) error {
		filter, err := picks.filter(ctx)
		if err != nil {
			return err
		}
		if filter.Limit = int(*limit); len(filter.States) == 0 {
			filter.States = queue.UnfinishedStates
		}
		out, printPage, listed := bufio.NewWriter(c.out), printRows, 0
		if *asJSON {
			printPage = printElements
		}
		err = c.eachPage(ctx, filter, func(items []view.Item) error {
			if *reveal {
				for i, it := range items {
					items[i] = it.Revealed()
				}
			}
			listed += len(items)
			return printPage(out, items, listed == len(items))
		})
		switch {
		case err != nil:
			return err
		case *asJSON && listed == 0:
			fmt.Fprintln(out, "[]")
		case *asJSON:
			fmt.Fprintln(out, "\n]")
		case listed == 0:
			c.say("no items")
		}
		return out.Flush()
	})
	return cmd
}

// eachPage lists a page at a time, so that memory does not grow with the queue.
func (c *cli) eachPage(ctx context.Context, filter queue.Filter, visit func([]view.Item) error) error {
	const pageSize = 1000
	for left, unlimited := filter.Limit, filter.Limit == 0; unlimited || left > 0; left -= pageSize {
		if filter.Limit = pageSize; !unlimited {
			filter.Limit = min(left, pageSize)
		}
		items, err := c.outbox.Items.List(ctx, filter)
		if err != nil || len(items) == 0 {
			return err
		}
		if err := visit(items); err != nil || len(items) < pageSize {
			return err
		}
		filter.After = items[len(items)-1].ID
	}
	return nil
}

func printRows(to io.Writer, items []view.Item, first bool) error {
	rows, now := newTable(to), time.Now()
	if first {
		rows.row("ID", "STATE", "REASON", "ATTEMPTS", "NEXT", "WHAT")
	}
	for _, it := range items {
		rows.row(it.ID.String(), string(it.State), dash(string(it.Reason)), strconv.Itoa(it.Attempts), dash(text.Until(it.NextAt, now)), what(it))
	}
	return rows.Flush()
}

func what(it view.Item) string {
	if it.URL == "" {
		return it.Title()
	}
	if it.Label == "" {
		return it.Method + " " + it.URL
	}
	return it.Label + " (" + it.Method + " " + it.URL + ")"
}

func dash(cell string) string {
	if cell == "" {
		return "-"
	}
	return cell
}

func printElements(to io.Writer, items []view.Item, first bool) error {
	for i, it := range items {
		separator := ","
		if first && i == 0 {
			separator = "["
		}
		encoded, err := wire.Encode(wire.NewItem(it), "  ")
		if err == nil {
			_, err = fmt.Fprintf(to, "%s\n  %s", separator, encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
