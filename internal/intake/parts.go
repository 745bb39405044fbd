package intake

import (
	"bytes"
	"runtime/metrics"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A word or a JSON value may take one byte to write and a hundred to hold, so a limit on the text alone does not bound memory.
const (
	maxParts = 500_000
	// maxTree is what the bash parser may allocate for one command. The longest text in quotes takes two thirds of it.
	maxTree = 10 * maxPiece
)

var errTooManyParts = tooLarge("it is past the limit of about 500,000 words or values for one request")

// checkParts counts the values of a request in JSON, but for those of a "json" body, which is never taken apart.
func checkParts(request jsontext.Value) error {
	if len(request) <= maxParts {
		return nil
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(request), lenient)
	for range maxParts {
		token, err := d.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // the end, since its syntax has been checked
		}
		if _, read := d.StackIndex(d.StackDepth()); d.StackDepth() == 1 && read%2 == 1 && token.Kind() == '"' && strings.EqualFold(token.String(), "json") {
			_ = d.SkipValue()
		}
	}
	return errTooManyParts
}

// rationed feeds the bash parser, which shows no command until it has built the whole tree. What it allocates is the only measure of that.
type rationed struct {
	*input
	allocated [1]metrics.Sample
	limit     uint64
}

func (r *rationed) total() uint64 {
	r.allocated[0].Name = "/gc/heap/allocs:bytes"
	metrics.Read(r.allocated[:])
	return r.allocated[0].Value.Uint64()
}

func (r *rationed) nextPiece() {
	r.input.nextPiece()
	r.limit = 0
}

func (r *rationed) Read(p []byte) (int, error) {
	if total := r.total(); r.limit == 0 {
		r.limit = total + maxTree
	} else if total > r.limit {
		r.note(errTooManyParts)
	}
	return r.input.Read(p)
}
