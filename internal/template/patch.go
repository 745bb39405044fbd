package template

import (
	"cmp"
	"io"
	"strings"
)

// Patch is text in place of a part of a body. A stored body is patched as it is read, so a large one is never copied.
type Patch struct {
	Start, End int64
	Text       string
}

// Patches are in order, and do not overlap.
type Patches []Patch

// Growth is how much longer the patches make a body.
func (p Patches) Growth() (bytes int64) {
	for _, patch := range p {
		bytes += int64(len(patch.Text)) - (patch.End - patch.Start)
	}
	return bytes
}

// Apply reads a body with the patches in it.
func (p Patches) Apply(body io.Reader) io.Reader {
	var parts []io.Reader
	var at int64
	for _, patch := range p {
		// The old text is read before the new is given out, so an error at the body's very end is not missed.
		parts = append(parts,
			io.LimitReader(body, patch.Start-at), skipper{body, patch.End - patch.Start}, strings.NewReader(patch.Text))
		at = patch.End
	}
	return io.MultiReader(append(parts, body)...)
}

// skipper reads some bytes, and gives out none.
type skipper struct {
	from  io.Reader
	bytes int64
}

func (s skipper) Read([]byte) (int, error) {
	_, err := io.CopyN(io.Discard, s.from, s.bytes)
	return 0, cmp.Or(err, io.EOF)
}
