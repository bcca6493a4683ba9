package editor

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabWidth       = 4
	imageOpen      = "[Image #"
	maxImageMarker = len("[Image #9999]")
)

// unit is what the caret steps over and a key deletes as one: a grapheme or a marker.
type unit struct {
	start, end, width int
	kind              kind
}

type kind int

const (
	// lineEnd is a line feed or the end of the text. It takes a column, for the caret to stand in.
	lineEnd kind = iota
	space
	letter
	sign
	// invisible has no width of its own, and is drawn as a stand-in.
	invisible
	pasted
	image
)

func (u unit) isMarker() bool { return u.kind == pasted || u.kind == image }

func (u unit) isBlank() bool { return u.kind == space || u.kind == lineEnd }

// readUnit returns the unit that starts at an offset. It looks at nothing before it.
func readUnit(text []byte, start int) unit {
	rest := text[start:]
	switch {
	case len(rest) == 0:
		return unit{start, start, 1, lineEnd}
	case rest[0] == '\n':
		return unit{start, start + 1, 1, lineEnd}
	case rest[0] == '\t':
		return unit{start, start + 1, tabWidth, space}
	case rest[0] == pasteOpen[0]:
		size := bytes.IndexByte(rest, pasteClose[0]) + 1
		return unit{start, start + size, size, pasted}
	case rest[0] == imageOpen[0]:
		if size := imageMarkerSize(rest); size > 0 {
			return unit{start, start + size, size, image}
		}
	}
	if rest[0] < utf8.RuneSelf && (len(rest) == 1 || rest[1] < utf8.RuneSelf) {
		return unit{start, start + 1, 1, kindOf(rune(rest[0]))}
	}
	grapheme, width := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
	if width == 0 {
		return unit{start, start + len(grapheme), 1, invisible}
	}
	first, _ := utf8.DecodeRune(grapheme)
	return unit{start, start + len(grapheme), width, kindOf(first)}
}

func kindOf(r rune) kind {
	switch {
	case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_':
		return letter
	case unicode.IsSpace(r):
		return space
	}
	return sign
}

// imageMarkerSize returns the length of the [Image #N] that text starts with, or 0.
func imageMarkerSize(text []byte) int {
	rest, opened := bytes.CutPrefix(text[:min(len(text), maxImageMarker)], []byte(imageOpen))
	digits, _, closed := bytes.Cut(rest, []byte("]"))
	if !opened || !closed || len(digits) == 0 || len(bytes.TrimLeft(digits, "0123456789")) > 0 {
		return 0
	}
	return len(imageOpen) + len(digits) + 1
}
