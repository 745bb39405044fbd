package window

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font/gofont/gomono"
)

// look is Fyne's theme, which follows the system's, with colours that can be read as text,
// and borders that show an empty check box.
type look struct{ fyne.Theme }

var ownColours = map[fyne.ThemeColorName]struct{ light, dark color.NRGBA }{
	theme.ColorNameDisabled:    {color.NRGBA{0x72, 0x76, 0x7d, 0xff}, color.NRGBA{0x96, 0x9a, 0xa3, 0xff}},
	theme.ColorNameInputBorder: {color.NRGBA{0xb4, 0xb8, 0xbf, 0xff}, color.NRGBA{0x55, 0x58, 0x60, 0xff}},
	theme.ColorNameError:       {color.NRGBA{0xc9, 0x2a, 0x2a, 0xff}, color.NRGBA{0xff, 0x6b, 0x6b, 0xff}},
	theme.ColorNameWarning:     {color.NRGBA{0xa8, 0x5a, 0x00, 0xff}, color.NRGBA{0xf5, 0xa6, 0x3b, 0xff}},
	theme.ColorNameSuccess:     {color.NRGBA{0x1a, 0x7f, 0x41, 0xff}, color.NRGBA{0x51, 0xcf, 0x7a, 0xff}},
}

func (l look) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	colours, own := ownColours[name]
	switch {
	case !own:
		return l.Theme.Color(name, variant)
	case variant == theme.VariantDark:
		return colours.dark
	}
	return colours.light
}

// Fyne's own fixed-width font loses its underscores at small sizes, and a URL must read true.
var monoFont = sync.OnceValue(func() fyne.Resource {
	return fyne.NewStaticResource("Go-Mono.ttf", withLineGap(gomono.TTF))
})

// withLineGap returns a TrueType font with room below each line. Fyne rounds the baseline down to a whole pixel and
// clips text to the line's height, so a font with no gap loses the ends of g, p and y.
func withLineGap(ttf []byte) []byte {
	const gap = 360                          // of the font's 2,048 units to the em
	const offsetInRecord, gapInHeader = 8, 8 // as the OpenType table directory and the hhea table have them
	font := bytes.Clone(ttf)
	record := bytes.Index(font, []byte("hhea"))
	header := binary.BigEndian.Uint32(font[record+offsetInRecord:])
	binary.BigEndian.PutUint16(font[header+gapInHeader:], gap)
	return font
}

func (l look) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return monoFont()
	}
	return l.Theme.Font(style)
}

func (l look) Size(name fyne.ThemeSizeName) float32 {
	if name == theme.SizeNameCaptionText {
		return 12
	}
	return l.Theme.Size(name)
}
