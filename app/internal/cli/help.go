package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// layout puts a command's flags under headings, the common ones first. The names are separated by spaces.
type layout []struct{ title, names string }

var requestLayout = layout{
	{"Delivery", "idempotency-key group replace not-before expires at-most-once ok-on expect wait-timeout max-time"},
	{"More of curl's flags", "form form-string data-binary data-raw data-urlencode data-ascii get head url-query " +
		"user oauth2-bearer cookie user-agent referer range path-as-is"},
	{"TLS", "cacert cert key insecure"},
}

var jobLayout = layout{
	{"When it runs", "cron every after tz ping"},
	{"Commands", "shell dir env env-file timeout retry ok-on fail-on"},
	{"Folders and exports", "folder to ignore export format method header query cursor chunk wrap"},
	{"Conditions", "needs needs-path unmetered on-power"},
}

// layouts has the commands with many flags. The others list theirs in the order of their definition.
var layouts = map[string]layout{
	"outbox send": slices.Concat(layout{{"Common flags", "json data upload-file header request label wait"}},
		requestLayout[:1], layout{{"Depending on other items", "after use"}}, requestLayout[1:],
		layout{{"Other flags", "url"}}),
	"outbox edit": slices.Concat(layout{
		{"Common flags", "header json data upload-file url request label wait"},
		{"Picking requests", "cause backend state job"},
	}, requestLayout),
	"outbox run": {
		{"Common flags", "needs shell dir env label wait"},
		{"Conditions", "needs-path unmetered on-power after"},
		{"Other flags", "env-file timeout ok-on fail-on group replace wait-timeout"},
	},
	"outbox job add":  slices.Concat(jobLayout, layout{{"Other flags", "dry-run reveal"}}),
	"outbox job edit": jobLayout,
	"outbox backend set": {
		{"Common flags", "name token-command token-stdin auth rate concurrency attempts"},
		{"Uploads", "upload limit-rate"},
		{"The relay", "relay-wait relay-ordered relay-port allow-origin"},
		{"Other flags", "probe proxy auth-status idempotency-header insecure-storage"},
	},
	"outbox backend login": {
		{"Common flags", "issuer client-id scope device"},
		{"Other flags", "client-credentials client-secret-stdin auth-url device-url token-url insecure-storage"},
	},
}

// FlagSection is some of a command's flags, under a heading.
type FlagSection struct {
	Title string
	Flags *pflag.FlagSet
}

// FlagSections lists a command's flags as its help does. It leaves out --help, which every command has.
func FlagSections(cmd *cobra.Command) []FlagSection {
	var sections []FlagSection
	listed := map[string]bool{"help": true}
	add := func(title string, flag *pflag.Flag) {
		if flag == nil || flag.Hidden || listed[flag.Name] {
			return
		}
		if len(sections) == 0 || sections[len(sections)-1].Title != title {
			sections = append(sections, FlagSection{title, new(pflag.FlagSet)})
		}
		listed[flag.Name] = true
		sections[len(sections)-1].Flags.AddFlag(flag)
	}
	rest := "Flags"
	for _, section := range layouts[cmd.CommandPath()] {
		rest = "Other flags"
		for name := range strings.FieldsSeq(section.names) {
			add(section.title, cmd.Flags().Lookup(name))
		}
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { add(rest, flag) })
	return sections
}

// printHelp starts with the examples, which are what most readers came for.
func printHelp(cmd *cobra.Command, _ []string) {
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Examples:\n%s\n\n%s\n\nUsage:\n  %s\n", cmd.Example, Description(cmd), Usage(cmd))
	title := ""
	for _, child := range cmd.Commands() {
		if child.Hidden {
			continue
		}
		if next := cmp.Or(child.GroupID, "Commands"); next != title {
			title = next
			fmt.Fprintf(out, "\n%s:\n", title)
		}
		fmt.Fprintf(out, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
	}
	for _, section := range FlagSections(cmd) {
		fmt.Fprintf(out, "\n%s:\n%s", section.Title, section.Flags.FlagUsagesWrapped(100))
	}
	if cmd.HasSubCommands() {
		fmt.Fprintf(out, "\nRun '%s COMMAND --help' for a command's examples and flags.\n", cmd.CommandPath())
	}
}

// Description is what a command's help says of it.
func Description(cmd *cobra.Command) string {
	return strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+"."))
}

// Usage is the form of a command's line.
func Usage(cmd *cobra.Command) string {
	switch {
	case !cmd.HasParent():
		return "outbox [flags | COMMAND]"
	case cmd.HasSubCommands():
		return cmd.CommandPath() + " COMMAND"
	case len(FlagSections(cmd)) == 0:
		return strings.TrimSuffix(cmd.UseLine(), " [flags]")
	}
	return cmd.UseLine()
}

// addCobrasCommands adds help and completion to a group, with the examples that cobra does not give them.
func addCobrasCommands(root *cobra.Command, group string) {
	root.SetHelpCommandGroupID(group)
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	loading := map[string]string{
		"bash":       "  source <(outbox completion bash)",
		"zsh":        "  source <(outbox completion zsh)",
		"fish":       "  outbox completion fish | source",
		"powershell": "  outbox completion powershell | Out-String | Invoke-Expression",
	}
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Use, cmd.Short, cmd.Long = "help [COMMAND]", "Show a command's examples and flags", ""
			cmd.Example = "  outbox help job add"
		case "completion":
			cmd.Short, cmd.Long = "Print the completion script for bash, zsh, fish or powershell", ""
			cmd.Example = loading["bash"]
			for _, shell := range cmd.Commands() {
				shell.Example = loading[shell.Name()]
			}
		}
	}
}
