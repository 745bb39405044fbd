package window

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// look is Fyne's theme, which follows the system's, with colours that can be read as text.
type look struct{ fyne.Theme }

var textColours = map[fyne.ThemeColorName]struct{ light, dark color.NRGBA }{
	theme.ColorNameDisabled: {color.NRGBA{0x72, 0x76, 0x7d, 0xff}, color.NRGBA{0x96, 0x9a, 0xa3, 0xff}},
	theme.ColorNameError:    {color.NRGBA{0xc9, 0x2a, 0x2a, 0xff}, color.NRGBA{0xff, 0x6b, 0x6b, 0xff}},
	theme.ColorNameWarning:  {color.NRGBA{0xa8, 0x5a, 0x00, 0xff}, color.NRGBA{0xf5, 0xa6, 0x3b, 0xff}},
	theme.ColorNameSuccess:  {color.NRGBA{0x1a, 0x7f, 0x41, 0xff}, color.NRGBA{0x51, 0xcf, 0x7a, 0xff}},
}

func (l look) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	colours, own := textColours[name]
	switch {
	case !own:
		return l.Theme.Color(name, variant)
	case variant == theme.VariantDark:
		return colours.dark
	}
	return colours.light
}

func (l look) Size(name fyne.ThemeSizeName) float32 {
	if name == theme.SizeNameCaptionText {
		return 12
	}
	return l.Theme.Size(name)
}
