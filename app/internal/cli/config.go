package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/app/internal/wire"
)

func (c *cli) configCommand() *cobra.Command {
	get := &cobra.Command{
		Use:               "get [KEY]",
		Short:             "Print one setting, or all",
		Example:           "  outbox config get\n  outbox config get requests.cap",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSettings,
	}
	asJSON, reveal := jsonFlag(get), revealFlag(get)
	get.RunE = c.withOutbox(func(ctx context.Context, keys []string) error {
		return c.printSettings(ctx, keys, *asJSON, *reveal)
	})

	set := &cobra.Command{
		Use:               "set KEY VALUE",
		Short:             "Change a setting",
		Example:           "  outbox config set requests.cap 10m\n  outbox config set history.keep 30d",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeSettings,
		RunE: c.withOutbox(func(ctx context.Context, args []string) error {
			return c.outbox.Settings.Set(ctx, map[string]string{args[0]: strings.Join(args[1:], " ")})
		}),
	}
	set.Flags().SetInterspersed(false) // so that -5s is refused as a value, not as a flag

	reset := &cobra.Command{
		Use:               "reset KEY",
		Short:             "Put a setting back to its default",
		Example:           "  outbox config reset requests.cap",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSettings,
		RunE: c.withOutbox(func(ctx context.Context, keys []string) error {
			return c.outbox.Settings.Reset(ctx, keys...)
		}),
	}
	return parent(&cobra.Command{
		Use:   "config",
		Short: "Read and change settings",
		Long: `Read and change settings. A change applies at once.

After the n-th failure in a row, an item waits max(floor, random(0, min(cap,
base × 2ⁿ))), and it pauses when its attempts are spent. They may be unlimited.

api.listen is a loopback address with a port, off, or auto, which becomes a free
port when one is first needed.

proxy is system, off, or an http, https or socks5 URL.

notices.command is a shell line that is run whenever a notice appears or is
withdrawn, with or without a desktop. It gets the notice as JSON on stdin.`,
		Example: "  outbox config get\n  outbox config set requests.cap 10m",
	}, get, set, reset)
}

func (c *cli) printSettings(ctx context.Context, keys []string, asJSON, reveal bool) error {
	settings, err := c.outbox.Settings.Get(ctx)
	if err != nil {
		return err
	}
	if !reveal {
		settings.Proxy = settings.Proxy.Masked()
	}
	shown := settings.All()
	if len(keys) == 1 {
		if shown[0], err = settings.Find(keys[0]); err != nil {
			return err
		}
		shown = shown[:1]
	}
	switch {
	case asJSON:
		values := map[string]json.RawMessage{}
		for _, setting := range shown {
			values[setting.Key], _ = wire.Encode(setting.String(), "") // any string can be encoded
			if n, notNumber := strconv.Atoi(setting.String()); notNumber == nil {
				values[setting.Key] = json.RawMessage(strconv.Itoa(n))
			}
		}
		return printJSON(c.out, values)
	case len(keys) == 1:
		_, err := fmt.Fprintln(c.out, shown[0].String())
		return err
	}
	rows := newTable(c.out)
	for _, setting := range shown {
		rows.row(setting.Key, setting.String())
	}
	return rows.Flush()
}
