package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/lazy"
	"github.com/outbox/outbox/internal/queue"
)

// afterFlag adds --after, which appends to a list of parents.
func afterFlag(set *pflag.FlagSet, parents *[]queue.Parent) {
	set.Func("after", "wait until the item with this `ID` is done; may be repeated", func(id string) error {
		parent, err := queue.ParseParent(id)
		*parents = append(*parents, parent)
		return err
	})
}

var useSyntax = lazy.Regexp(`^([^=]*)=([^:]*):(?:(/.*)|(.*))$`)

// useFlag adds --use, which adds to a request's uses.
func useFlag(set *pflag.FlagSet, uses map[string]queue.Use) {
	const usage = "put a value from an item's answer in place of {{NAME}}: `NAME=ID:/pointer` or NAME=ID:Header"
	set.Func("use", usage, func(value string) (err error) {
		parts := useSyntax().FindStringSubmatch(value)
		if parts == nil {
			return errors.New("write NAME=ID:/json/pointer or NAME=ID:Header-Name")
		}
		if _, twice := uses[parts[1]]; twice {
			return errors.New("that name is declared twice")
		}
		uses[parts[1]], err = queue.NewUse(parts[2], parts[3], parts[4])
		return err
	})
}
