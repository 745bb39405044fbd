package work

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"sync"

	"github.com/outbox/outbox/internal/text"
)

// IsShortage reports whether an error means that this process has run out of descriptors, memory or disk.
func IsShortage(err error) bool { return shortageIn(err) != nil }

func shortageIn(err error) error {
	lookup, inLookup := errors.AsType[*net.DNSError](err) // which keeps only the text of its cause
	for _, shortage := range shortages {
		if errors.Is(err, shortage) || inLookup && strings.HasSuffix(lookup.Err, shortage.Error()) {
			return shortage
		}
	}
	return nil
}

// Short is the outcome of work that met a shortage, or could not use Outbox's own records.
func Short(err error) Outcome {
	what := "Outbox has run short of resources (" + text.Line(cmp.Or(shortageIn(err), err).Error()) + ")"
	return Outcome{Verdict: Shortage{}, What: what}
}

// Unrecorded is the outcome of work that could not use Outbox's own records, perhaps because it was stopped.
func Unrecorded(ctx context.Context, err error) Outcome {
	if ctx.Err() != nil {
		return Stopped
	}
	return Short(err)
}

// UnlessShort returns o, the outcome of work that failed with err, unless err is a shortage.
func UnlessShort(err error, o Outcome) Outcome {
	if IsShortage(err) {
		return Short(err)
	}
	return o
}

// MaxAttempts bounds the attempts under way over all backends, and with them memory and descriptors.
// An attempt may hold a socket and a file, and leave an idle socket behind. Some are kept for the rest of Outbox.
var MaxAttempts = sync.OnceValue(func() int {
	const reserved, each, least, most = 64, 3, 2, 512
	return int(min(max((descriptorLimit()-reserved)/each, least), most))
})
