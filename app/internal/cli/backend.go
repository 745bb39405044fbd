package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/outbox/outbox/app/internal/wire"
	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
)

func (c *cli) backendCommand() *cobra.Command {
	remove := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Forget a backend's settings; its items stay",
		Example:           "  outbox backend remove api",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeBackends,
		RunE: c.withBackend(func(ctx context.Context, origin queue.Origin) error {
			return c.outbox.Backends.Remove(ctx, origin)
		}),
	}
	return parent(&cobra.Command{
		Use:   "backend",
		Short: "Set names, limits and credentials for servers",
		Long: "A backend is a server: a scheme, host and port. You can give it a name, limits\n" +
			"and a credential, but it needs none of them.",
		Example: "  outbox backend set https://api.example.com --name api --rate 20/s\n  outbox backend list",
	}, c.backendSetCommand(), c.loginCommand(), c.logoutCommand(), c.backendListCommand(), remove)
}

// withBackend runs a command on the backend that its argument names.
func (c *cli) withBackend(run func(context.Context, queue.Origin) error) func(*cobra.Command, []string) error {
	return c.withOutbox(func(ctx context.Context, args []string) error {
		origin, err := c.outbox.Backends.Find(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, origin)
	})
}

func (c *cli) backendSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set URL [flags]",
		Short: "Change a backend's settings",
		Example: `  outbox backend set https://api.example.com --name api --concurrency 2 --rate 20/s
  outbox backend set api --probe https://api.example.com/health
  outbox backend set https://api.github.com --token-command 'gh auth token'
  outbox backend set https://dav.example.com --auth basic:me --token-stdin < password.txt`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeBackends,
	}
	for _, field := range config.OfBackend(new(queue.BackendSettings)) {
		cmd.Flags().String(field.Key, "", backendUsage[field.Key])
	}
	addRelayFlags(cmd.Flags())
	signIn := newSignInFlags(cmd)
	cmd.RunE = c.withBackend(func(ctx context.Context, origin queue.Origin) error {
		change, err := signIn.read(c)
		if err != nil {
			return err
		}
		err = c.outbox.Backends.Set(ctx, origin, func(settings *queue.BackendSettings) error {
			return setFields(append(config.OfBackend(settings), config.OfRelay(&settings.Relay)...), cmd.Flags())
		})
		if err != nil || change == (queue.SignIn{}) {
			return err
		}
		err = c.outbox.Backends.SignIn(ctx, origin, change)
		c.warnOfKeyFile(err == nil && change.KeyInFile)
		return err
	})
	return cmd
}

var backendUsage = map[string]string{
	"name":               "a `NAME` to show, and to use in place of the URL",
	"probe":              "a `URL` that answers a HEAD with 2xx when the backend is up (default: any answer from /)",
	"concurrency":        "send at most `N` requests at once (default 8)",
	"rate":               "start at most `N/s` requests, or N/min, or off",
	"attempts":           "pause its items after `N` failures in a row, or unlimited (default: as in config)",
	"idempotency-header": "the `NAME` of the header for idempotency keys (default Idempotency-Key)",
	"upload":             "`HOW` it takes files: plain (the default), s3 or tus",
	"limit-rate":         "send it at most this many `BYTES` a second, such as 500k, or off",
	"auth-status":        "a `STATUS`, such as 403, to treat as a 401",
	"proxy":              "its `PROXY`: system, off, or an http, https or socks5 URL (default: as in config)",
}

func addRelayFlags(set *pflag.FlagSet) {
	set.String("relay-wait", "", "let the relay's callers wait this `DURATION` for the server's own answer, and read too")
	set.Bool("relay-ordered", false, "send all relayed writes in order, one at a time")
	set.String("relay-port", "", "open a loopback `PORT` for the relay, which every user of this computer can reach")
	set.StringSlice("allow-origin", nil, "let the web pages at these `ORIGINS`, and no others, use the relay")
}

// setFields sets each field whose flag was given.
func setFields(fields []config.Setting, flags *pflag.FlagSet) error {
	for _, field := range fields {
		flag := flags.Lookup(field.Key)
		if flag == nil || !flag.Changed {
			continue
		}
		value := flag.Value.String()
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			value = strings.Join(list.GetSlice(), ",")
		}
		if err := field.Set(value); err != nil {
			return queue.Invalidf("--%s: %w", field.Key, err)
		}
	}
	return nil
}

func (c *cli) backendListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the backends that have settings or unfinished work",
		Example: "  outbox backend list\n  outbox backend list --json --reveal | jq -r '.[].relay_url'",
		Args:    cobra.NoArgs,
	}
	asJSON, reveal := jsonFlag(cmd), revealFlag(cmd)
	cmd.RunE = c.withOutbox(func(ctx context.Context, _ []string) error {
		status, err := c.outbox.Status(ctx)
		if err != nil {
			return err
		}
		var api config.API
		if *reveal {
			if api, err = c.outbox.Settings.API(ctx); err != nil {
				return err
			}
		}
		now, listed, rows := time.Now(), []wire.Backend{}, newTable(c.out)
		titles := []string{"NAME", "URL", "WAITING", "ATTENTION", "CONCURRENCY", "RATE", "TOKEN", "HEALTH"}
		if !api.Off() {
			titles = append(titles, "RELAY")
		}
		rows.row(titles...)
		for _, b := range status.Backends {
			if *reveal {
				b = b.Revealed()
			}
			listed = append(listed, wire.NewBackend(b, api, now))
			rows.row(dash(b.Name), string(b.Origin), strconv.Itoa(b.Counts.Waiting()), strconv.Itoa(b.Counts.Attention()),
				strconv.Itoa(b.Slots()), config.FormatRate(b.Rate), dash(string(b.Credential.Source())),
				b.Health(now), api.RelayURL(b.Backend))
		}
		if *asJSON {
			return printJSON(c.out, listed)
		}
		if len(listed) == 0 {
			c.say("no backend has settings or unfinished work")
			return nil
		}
		return rows.Flush()
	})
	return cmd
}
