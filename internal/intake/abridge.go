package intake

import "io"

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
		for _, b := range p[:n] {
			if b != '"' && b != '\\' && a.cutting && !a.escaped {
				continue
			}
			if a.follow(b); !a.cutting {
				p[kept] = b
				kept++
			}
		}
	}
	return kept, err
}

func (a *abridger) follow(b byte) {
	switch {
	case a.length == 0 && b != '"':
		return
	case a.escaped:
		if a.escaped = false; b == 'u' && !a.cutting {
			a.digits = 4
		}
	case a.digits > 0:
		a.digits--
	case b == '"' && a.length > 0:
		a.length, a.cutting = 0, false
		return
	default:
		a.escaped, a.cutting = b == '\\', a.skipping && a.length > longString
	}
	a.length++
}
