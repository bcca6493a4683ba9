package theme

import (
	"strconv"
	"strings"

	"archimedes/internal/sys/environ"
)

// readable is the contrast that WCAG asks of text.
const readable = 4.5

// Terminal is what a terminal has said of its colours so far.
type Terminal struct {
	Background, Foreground *RGB
	// Palette has the colours that it gave for ANSI indexes.
	Palette map[int]RGB
	// Dark is its notice of a dark or light appearance.
	Dark *bool
}

func (t Terminal) isDark(env environ.Env) (dark, known bool) {
	if t.Background != nil {
		return t.Background.contrast(RGB{255, 255, 255}) >= t.Background.contrast(RGB{}), true
	}
	if t.Dark != nil {
		return *t.Dark, true
	}
	pair := env.Get("COLORFGBG")
	background := strings.TrimSpace(pair[strings.LastIndexByte(pair, ';')+1:])
	if index, err := strconv.ParseUint(background, 10, 4); err == nil {
		return index <= 6 || index == 8, true
	}
	return true, false
}

// under replaces a new theme's guesses at the terminal's own colours by what the terminal said.
func (t Terminal) under(theme *Theme) *Theme {
	if t.Background != nil {
		theme.Background = *t.Background
	}
	for role, color := range theme.Colors {
		if color.Fg == "" && t.Foreground != nil {
			theme.Colors[role] = Color{RGB: *t.Foreground}
		}
	}
	return theme
}

// system fits a built-in theme to the terminal: greys and panels keep their distance from the background, and colours
// take the palette's hues and stay readable.
func (t Terminal) system(dark, known bool) *Theme {
	theme := Builtin(dark)
	designedFor := theme.Background
	t.under(theme).Name = system
	hues := map[RGB]int{}
	indexes := map[Role]int{Error: 1, Success: 2, SyntaxString: 2, MarkdownLink: 4, SyntaxKeyword: 5, MarkdownCode: 6}
	for role, index := range indexes {
		hues[theme.Colors[role].RGB] = index
	}
	for role, color := range theme.Colors {
		rgb := color.RGB
		switch {
		case !known && role.isBackground() && role != SearchMatchBg:
			theme.Colors[role] = Color{RGB: rgb} // the terminal's own text may be as dark as the panel
			continue
		case color.Fg == "" || t.Background == nil:
			continue
		case role.isBackground() || rgb.lch().c < 0.03:
			rgb = rgb.shifted(designedFor, theme.Background)
		default:
			if index := hues[rgb]; index != 0 {
				rgb = rgb.withHueOf(t.Palette[index])
			}
		}
		if !role.isBackground() {
			rgb = rgb.standingOut(theme.Background, dark, min(color.RGB.contrast(designedFor), readable))
		}
		theme.Colors[role] = rgb.Color()
	}
	return theme
}

// shifted moves a colour as its background moves.
func (c RGB) shifted(from, to RGB) RGB {
	for i := range c {
		c[i] = uint8(min(max(int(c[i])+int(to[i])-int(from[i]), 0), 255))
	}
	return c
}

// withHueOf keeps the lightness, and gets little louder. Grey, as of a colour that was not reported, has no hue.
func (c RGB) withHueOf(other RGB) RGB {
	own, given := c.lch(), other.lch()
	if given.c < 0.03 {
		return c
	}
	return lch{own.l, min(given.c, own.c*1.15), given.h}.rgb()
}

// standingOut moves a colour towards white, or black, until it has the contrast.
func (c RGB) standingOut(background RGB, dark bool, contrast float64) RGB {
	var far RGB
	if dark {
		far = RGB{255, 255, 255}
	}
	for share := 0.0; share < 1; share += 0.04 {
		if moved := c.Mix(far, share); moved.contrast(background) >= contrast {
			return moved
		}
	}
	return far
}
