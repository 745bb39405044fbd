package intake

import (
	"bytes"
	"io"
)

// longString is more than a decoder reads ahead, so a string this long that comes during a skip is part of what is skipped.
const longString = 1 << 20

// abridger cuts long JSON strings short while they are being skipped. A decoder would hold each one whole, and a recorded answer may be a film.
type abridger struct {
	io.Reader
	skipping bool

	length  int // of the string so far, with its quote; 0 outside one
	escaped bool
	digits  int // that are still to come of a \uXXXX
	cutting bool
}

func (a *abridger) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil {
		var n int
		n, err = a.Reader.Read(p)
		for rest := p[:n]; len(rest) > 0; {
			size := a.follow(rest)
			if !a.cutting {
				kept += copy(p[kept:], rest[:size])
			}
			rest = rest[size:]
		}
	}
	return kept, err
}

// follow takes in the first byte of text, or a run of plain ones, and returns how many.
func (a *abridger) follow(text []byte) (size int) {
	size = 1
	switch b := text[0]; {
	case a.length == 0 && b != '"':
		return len(before(text, '"'))
	case a.escaped:
		if a.escaped = false; b == 'u' {
			a.digits = 4
		}
	case a.digits > 0:
		a.digits--
	case b == '"' && a.length > 0:
		a.length, a.cutting = 0, false
		return size
	default:
		if a.escaped, a.cutting = b == '\\', a.skipping && a.length > longString; !a.escaped && b != '"' {
			size = len(before(before(text[:min(len(text), 512)], '\\'), '"')) // a short reach, since either may be far off
		}
	}
	a.length += size
	return size
}

func before(text []byte, end byte) []byte {
	text, _, _ = bytes.Cut(text, []byte{end})
	return text
}
