// Package theme gives each role in a terminal UI its colour.
package theme

import "fmt"

// Theme is plain data, so it can come from another program. It never changes once in use: a change of theme is a
// new *Theme, and caches may key on the pointer.
type Theme struct {
	Name string
	Dark bool
	// Background is the terminal's, or a guess at it, for blending.
	Background RGB
	Colors     map[Role]Color
	// Colorless is set under NO_COLOR. Colors is then empty, and what a colour would say needs another sign.
	Colorless bool
	// Links says that the terminal knows OSC 8.
	Links bool
}

// Color holds the sequences that start a colour, which are "" for the terminal's own.
type Color struct {
	Fg, Bg string
	// RGB is the colour, or a guess at it, for blending.
	RGB RGB
}

// RGB is an sRGB colour.
type RGB [3]uint8

// Color returns the 24-bit sequences. They are reduced on the way to a terminal that has fewer colours.
func (c RGB) Color() Color {
	channels := fmt.Sprintf(";2;%d;%d;%dm", c[0], c[1], c[2])
	return Color{Fg: "\x1b[38" + channels, Bg: "\x1b[48" + channels, RGB: c}
}

// Mix returns the colour that lies a share of the way, from 0 to 1, to another.
func (c RGB) Mix(other RGB, share float64) RGB {
	for i := range c {
		c[i] = uint8(float64(c[i]) + (float64(other[i])-float64(c[i]))*share + 0.5)
	}
	return c
}

// Fg colours text. Colours do not nest: after it, the colour is the terminal's own.
func (t *Theme) Fg(role Role, text string) string { return wrap(t.Colors[role].Fg, text, "\x1b[39m") }

// Bg colours what is behind text.
func (t *Theme) Bg(role Role, text string) string { return wrap(t.Colors[role].Bg, text, "\x1b[49m") }

// Link makes text lead to a URL, where the terminal can do that. The URL must hold no control character.
func (t *Theme) Link(url, text string) string {
	if !t.Links {
		return text
	}
	return wrap("\x1b]8;;"+url+"\x1b\\", text, "\x1b]8;;\x1b\\")
}

// Bold emboldens text.
func Bold(text string) string { return wrap("\x1b[1m", text, "\x1b[22m") }

// Italic slants text.
func Italic(text string) string { return wrap("\x1b[3m", text, "\x1b[23m") }

// Underline underlines text.
func Underline(text string) string { return wrap("\x1b[4m", text, "\x1b[24m") }

// Strike crosses text out.
func Strike(text string) string { return wrap("\x1b[9m", text, "\x1b[29m") }

// Reverse swaps the colours of text.
func Reverse(text string) string { return wrap("\x1b[7m", text, "\x1b[27m") }

func wrap(start, text, end string) string {
	if start == "" || text == "" {
		return text
	}
	return start + text + end
}
