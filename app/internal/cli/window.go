package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/queue"
)

func (c *cli) windowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "window [PAGE]",
		Short:     "Open the window",
		Long:      "Show the window until it is closed. If it is open already, bring it to the front and exit.",
		Example:   "  outbox window\n  outbox window settings\n  outbox window --item a001",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: desktop.PageNames,
	}
	item := cmd.Flags().String("item", "", "show the details of the item with this `ID`")
	cmd.RunE = c.withOutbox(func(ctx context.Context, args []string) error {
		at, err := c.findPlace(ctx, args, *item)
		if err != nil {
			return err
		}
		ctx, stop := untilSignal(ctx)
		defer stop()
		session := c.session()
		session.Window = &at
		if err = c.show(ctx, session); err != nil {
			c.log.Error("the window cannot be opened", "error", err) // one opened from the menu has no terminal
		}
		return err
	})
	return cmd
}

func (c *cli) findPlace(ctx context.Context, pages []string, item string) (at desktop.Place, err error) {
	if len(pages) > 0 {
		at.Page, err = desktop.ParsePage(pages[0])
	}
	if item == "" || err != nil {
		return at, err
	}
	if at.Item, err = queue.ParseID(item); err == nil {
		_, err = c.outbox.Show(ctx, at.Item)
	}
	return at, err
}
