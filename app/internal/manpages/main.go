// Manpages writes a manual page for each of Outbox's commands, from its help.
//
//	go run ./app/internal/manpages FOLDER SOURCE
//
// SOURCE is the name and version in each page's footer.
package main

import (
	"log"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/outbox/outbox/app/internal/cli"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: manpages FOLDER SOURCE")
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	escapeHelp(root)
	header := &doc.GenManHeader{Source: os.Args[2], Manual: "User Commands"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

var markup = regexp.MustCompile(`[\\*_<>\[\]]`)

// escapeHelp keeps help from being read as Markdown, which would drop the end of "name=<file".
func escapeHelp(cmd *cobra.Command) {
	escape := func(help *string) { *help = markup.ReplaceAllString(*help, `\$0`) }
	escape(&cmd.Short)
	escape(&cmd.Long)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { escape(&flag.Usage) })
	for _, child := range cmd.Commands() {
		escapeHelp(child)
	}
}
