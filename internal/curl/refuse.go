package curl

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// RefuseFlag names an unknown flag without the value that may be joined to it.
func RefuseFlag(err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return queue.Invalidf("%w", err)
	}
	dashes := "--"
	if unknown.GetSpecifiedShortnames() != "" {
		dashes = "-"
	}
	return queue.Invalidf("Outbox does not take the flag %s", text.Shorten(dashes+unknown.GetSpecifiedName(), 40))
}
