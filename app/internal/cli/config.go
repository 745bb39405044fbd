package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outbox/outbox/app/internal/wire"
	"github.com/outbox/outbox/internal/config"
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
		Long:              "Change a setting. 'outbox config --help' lists them.",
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
		Long: `Read and change settings. A change applies at once. Write a duration as 50ms,
90s, 1h30m, 7d or "30 min". After its n-th failure in a row, an item waits
max(floor, random(0, min(cap, base × 2ⁿ))). The settings are:

` + settingsHelp(),
		Example: "  outbox config get\n  outbox config set requests.cap 10m",
	}, get, set, reset)
}

// SettingMeanings says what each setting is for, by its key.
var SettingMeanings = map[string]string{
	"requests.base":     "the base of a request's backoff, which doubles at each failure",
	"requests.cap":      "the longest wait after a request fails",
	"requests.floor":    "the shortest wait after a request fails",
	"requests.attempts": "the failures in a row before a request pauses, or unlimited",
	"jobs.base":         "the base of the backoff of commands, exports and other jobs",
	"jobs.cap":          "the longest wait after a job fails",
	"jobs.floor":        "the shortest wait after a job fails",
	"jobs.attempts":     "the failures in a row before a job pauses, or unlimited",
	"history.keep":      "how long finished items are kept",
	"notices":           "whether notices appear on the desktop: on or off",
	"notices.command":   "a shell line to run for each notice, which it gets as JSON on stdin",
	"api.listen":        "the local API's loopback address and port, auto for a free port, or off",
	"upload.limit":      "the most bytes a second to send, such as 500k, or off",
	"proxy":             "system, off, or an http, https or socks5 URL",
}

func settingsHelp() string {
	var help strings.Builder
	for _, setting := range new(config.Settings).All() {
		fmt.Fprintf(&help, "    %-18s %s\n", setting.Key, SettingMeanings[setting.Key])
	}
	return help.String()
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
