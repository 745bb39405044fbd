package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// chart draws a panel of bars for each measure in which more is better, as SVG.
func (r race) chart() []byte {
	const width, labels, longest, row = 720, 170, 470, 20
	var panels bytes.Buffer
	y := 0
	for _, h := range r {
		if h.better == lower {
			continue
		}
		y += 30
		fmt.Fprintf(&panels, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y, html.EscapeString(h.title))
		var medians []float64
		for _, name := range h.names {
			medians = append(medians, h.samples[name].median())
		}
		for i, name := range h.names {
			y += row
			colour, length := "#8c959f", longest*medians[i]/slices.Max(medians)
			switch {
			case name == ours:
				colour = "#0969da"
			case isLimit(name):
				colour = "#d8dee4"
			}
			fmt.Fprintf(&panels, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labels-8, y, html.EscapeString(name))
			fmt.Fprintf(&panels, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, labels, y-12, length, colour)
			fmt.Fprintf(&panels, `<text x="%.1f" y="%d">%s</text>`+"\n", labels+length+6, y, figure(medians[i]))
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"
 font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, width, y+16, &panels)
}
