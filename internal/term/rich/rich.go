// Package rich holds styled text as data, so that it can be wrapped and restyled before it becomes a line.
package rich

import (
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// Style is how a span looks.
type Style struct {
	// Fg and Bg are the sequences of a theme.Color.
	Fg, Bg                          string
	Bold, Italic, Underline, Strike bool
	// URL must hold no control character.
	URL string
}

// Span is clean text in one style.
type Span struct {
	Text string
	Style
}

// Text is a run of spans.
type Text []Span

// Add appends text, to the last span if that has the same style.
func (t Text) Add(text string, style Style) Text {
	if text == "" {
		return t
	}
	if last := len(t) - 1; last >= 0 && t[last].Style == style {
		t[last].Text += text
		return t
	}
	return append(t, Span{text, style})
}

// Width returns the columns that a text without line breaks takes.
func (t Text) Width() (width int) {
	for _, span := range t {
		width += term.Width(span.Text)
	}
	return width
}

// Line draws a text that has no line breaks.
func (t Text) Line(colors *theme.Theme) string {
	var line strings.Builder
	for _, span := range t {
		text := span.Text
		if span.URL != "" {
			text = colors.Link(span.URL, text)
		}
		switches := [...]struct {
			on         bool
			start, end string
		}{
			{span.Fg != "", span.Fg, "\x1b[39m"},
			{span.Bg != "", span.Bg, "\x1b[49m"},
			{span.Bold, "\x1b[1m", "\x1b[22m"},
			{span.Italic, "\x1b[3m", "\x1b[23m"},
			{span.Underline, "\x1b[4m", "\x1b[24m"},
			{span.Strike, "\x1b[9m", "\x1b[29m"},
		}
		for _, s := range switches {
			if s.on {
				line.WriteString(s.start)
			}
		}
		line.WriteString(text)
		for _, s := range switches {
			if s.on {
				line.WriteString(s.end)
			}
		}
	}
	return line.String()
}
