package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/outbox/outbox/internal/lazy"
)

// These are valid in JSON as they are, but some terminals act on them.
var terminalControls = lazy.Regexp(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// Encode writes a value as indented JSON that is safe to print. Each line but the first starts with prefix.
func Encode[T any](value T, prefix string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	err := encoder.Encode(value)
	trimmed := bytes.TrimSpace(encoded.Bytes())
	if !slices.ContainsFunc(trimmed, func(b byte) bool { return b >= 0x7f }) { // the pattern takes as long as the encoding
		return trimmed, err
	}
	return terminalControls().ReplaceAllFunc(trimmed, func(control []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(control)[0])
	}), err
}
