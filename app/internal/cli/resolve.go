package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

func (c *cli) resolveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve ID… --keep mine|theirs|both",
		Short: "Settle a conflict between a folder's file and the server's",
		Long: `Settle a conflict between a folder's file and the server's. Keeping mine
overwrites the server's, theirs cancels the upload, and both uploads yours as
"name (2)".`,
		Example:           "  outbox resolve a001 --keep both",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: c.completeIDs(queue.AttentionStates),
	}
	typed := cmd.Flags().String("keep", "", "`WHICH` to keep: mine, theirs or both")
	_ = cmd.MarkFlagRequired("keep")
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) error {
		ids, err := parseIDs(args)
		if err != nil {
			return err
		}
		keep := queue.Keep(strings.ToLower(*typed))
		for resolved, id := range ids {
			if err := c.outbox.Items.Resolve(ctx, id, keep, ""); err != nil {
				if resolved > 0 {
					err = fmt.Errorf("%w, after %s: %w", queue.ErrPartlyDone, text.Count(resolved, "item", "items"), err)
				}
				return unlessPartly("nothing was changed", err)
			}
		}
		return c.acted(ctx, "Resolved", len(ids), keep != queue.KeepTheirs)
	})
	return cmd
}

// verify is the first half of job run --verify.
func (c *cli) verify(ctx context.Context, job string) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	found, err := c.outbox.Jobs.Verify(ctx, job)
	if err != nil {
		return fmt.Errorf("the folder was not compared: %w", err)
	}
	for _, name := range slices.Sorted(slices.Values(found.Different)) {
		c.say("%s has another size on the server, and is left as it is", text.Line(name))
	}
	c.say("of %s, the server lacks %d", text.Count(found.Checked, "file", "files"), found.Missing)
	return nil
}
