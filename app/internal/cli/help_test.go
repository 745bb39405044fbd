package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/config"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

func helpOf(t *testing.T, path string) string {
	t.Helper()
	var help strings.Builder
	root := Commands()
	root.SetOut(&help)
	root.SetArgs(append(strings.Fields(path)[1:], "--help"))
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return help.String()
}

func TestHelpStartsWithAnExampleAndListsEveryFlagOnce(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^  (?:-\w, |    )--([\w-]+)`)
	for _, cmd := range allCommands(Commands()) {
		path := cmd.CommandPath()
		help := helpOf(t, path)
		if start, _, _ := strings.Cut(help, "\n\n"); !strings.HasPrefix(start, "Examples:\n") ||
			!strings.Contains(start, path) {
			t.Errorf("the help of %s starts with no example of it:\n%s", path, start)
		}
		var got, want []string
		for _, match := range listed.FindAllStringSubmatch(help, -1) {
			got = append(got, match[1])
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				want = append(want, flag.Name)
			}
		})
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("the help of %s lists %v, want %v", path, got, want)
		}
	}
}

func TestHelpPutsCommonThingsFirst(t *testing.T) {
	for path, order := range map[string]string{
		"outbox":             "Queue work:.* send .*Step in:.* retry .*Get help:.* doctor .* help ",
		"outbox send":        "Common flags:.*--json.*--wait .*Delivery:.*--group.*--data-ascii.*TLS:",
		"outbox job add":     "When it runs:.*--cron.*--folder.*--wrap",
		"outbox backend set": "Common flags:.*--name.*--token-command.*--allow-origin",
		"outbox job run":     "Flags:.*--wait .*--verify",
	} {
		if help := helpOf(t, path); !regexp.MustCompile("(?s)" + order).MatchString(help) {
			t.Errorf("the help of %s is not in the order %q:\n%s", path, order, help)
		}
	}
}

func TestLayoutsNameTheFlagsOfEachLongList(t *testing.T) {
	const long = 10
	used := 0
	for _, cmd := range allCommands(Commands()) {
		var named, shown []string
		for _, section := range layouts[cmd.CommandPath()] {
			named = append(named, strings.Fields(section.names)...)
		}
		for _, section := range FlagSections(cmd) {
			section.Flags.VisitAll(func(flag *pflag.Flag) { shown = append(shown, flag.Name) })
		}
		if len(named) == 0 && len(shown) < long {
			continue
		}
		used++
		if !slices.Equal(named, shown) {
			t.Errorf("the layout of %s names %v, but it has %v", cmd.CommandPath(), named, shown)
		}
	}
	if used != len(layouts) {
		t.Errorf("%d commands need a layout, and there are %d", used, len(layouts))
	}
}

func TestEverySettingHasAMeaning(t *testing.T) {
	settings := new(config.Settings).All()
	for _, setting := range settings {
		if SettingMeanings[setting.Key] == "" {
			t.Errorf("%s has none", setting.Key)
		}
	}
	if len(SettingMeanings) != len(settings) {
		t.Errorf("there are %d meanings for %d settings", len(SettingMeanings), len(settings))
	}
}
