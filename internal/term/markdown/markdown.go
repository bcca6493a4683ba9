// Package markdown draws GitHub-flavoured Markdown as lines for a terminal, whole or while it arrives.
package markdown

import (
	"cmp"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// Style is the voice of a text. The zero value is that of a reply.
type Style struct {
	// Text is the colour of ordinary text.
	Text theme.Role
	// Muted takes every other colour most of the way to that one.
	Muted bool
	// Italic slants all but code blocks.
	Italic bool
	// Unindent removes the indentation that all lines of a code block share.
	Unindent bool
}

// Render draws a whole text.
func Render(source string, screen term.Screen, style Style) []string {
	lines, _ := newPen(screen, style).draw(nil, source, checkpoint{})
	return lines
}

// Stream is a text that grows. It keeps the lines that nothing to come can change, and draws only the rest again.
// The zero value is empty.
type Stream struct {
	text  strings.Builder
	pen   *pen
	lines []string
	// drawn is how much of the text the lines show.
	drawn   int
	settled checkpoint
	// sealedAt is how much of the text was drawn when so many lines were sealed.
	sealedAt, sealed int
}

// Append adds to the text.
func (s *Stream) Append(text string) { s.text.WriteString(text) }

// Text returns all that was appended.
func (s *Stream) Text() string { return s.text.String() }

// Lines returns what Render would. The next call reuses the slice.
func (s *Stream) Lines(screen term.Screen, style Style) []string {
	if s.pen == nil || s.pen.width != screen.Width || s.pen.theme != screen.Theme || s.pen.style != style {
		s.pen = newPen(screen, style)
		s.lines, s.settled = s.pen.draw(nil, s.Text()[:s.sealedAt], checkpoint{})
		s.drawn, s.sealed = s.sealedAt, s.settled.rows
	}
	if s.drawn < s.text.Len() {
		s.lines, s.settled = s.pen.draw(s.lines[:s.settled.rows], s.Text(), s.settled)
		s.drawn = s.text.Len()
		s.pen.code.Sweep()
	}
	return s.lines
}

// Seal marks the lines that nothing to come can change, as last drawn. It waits for the end of a long paragraph, whose
// rows would hold other words on another screen.
func (s *Stream) Seal() {
	if s.settled.opener != paragraphOpener {
		s.sealedAt, s.sealed = s.drawn, s.settled.rows
	}
}

// Sealed returns how many of the lines last drawn show the sealed text, whatever screen it was sealed on.
func (s *Stream) Sealed() int { return s.sealed }

// pen is a style on a screen.
type pen struct {
	width int
	theme *theme.Theme
	style Style
	code  highlight.Highlighter
}

func newPen(screen term.Screen, style Style) *pen {
	p := &pen{width: screen.Width, theme: screen.Theme, style: style}
	p.code.Palette = highlight.Roles(p.fg)
	return p
}

// fg returns the sequence that starts a role's colour.
func (p *pen) fg(role theme.Role) string {
	color, text := p.theme.Colors[role], p.theme.Colors[cmp.Or(p.style.Text, theme.Text)]
	switch {
	case color.Fg == "" || role == theme.Text:
		return text.Fg
	case p.style.Muted && color.RGB != text.RGB && !isLine(role):
		return color.RGB.Mix(text.RGB, 0.65).Color().Fg
	}
	return color.Fg
}

// isLine reports whether a role is that of rules and borders, which are quieter than any text already.
func isLine(role theme.Role) bool {
	return role == theme.MarkdownRule || role == theme.MarkdownCodeBlockBorder || role == theme.MarkdownQuoteBorder
}

func (p *pen) paint(role theme.Role, text string) string {
	return rich.Text{}.Add(text, rich.Style{Fg: p.fg(role)}).Line(p.theme)
}

func (p *pen) lines(rows []rich.Text) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.Line(p.theme)
	}
	return lines
}
