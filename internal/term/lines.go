package term

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/term/theme"
)

// Screen is the room that a view has, and its colours. Equal screens give equal lines.
type Screen struct {
	Width, Height int
	Theme         *theme.Theme
}

// Narrower returns the screen with fewer columns, but at least one.
func (s Screen) Narrower(by int) Screen {
	s.Width = max(s.Width-by, 1)
	return s
}

// Frame is lines, with the place of the caret if they have one.
type Frame struct {
	Lines []string
	Caret *Point
}

// Point is a column and a line, from 0.
type Point struct{ X, Y int }

// Add puts another frame below. Its caret, if it has one, becomes the frame's.
func (f *Frame) Add(below Frame) {
	if below.Caret != nil {
		f.Caret = &Point{below.Caret.X, below.Caret.Y + len(f.Lines)}
	}
	f.Lines = append(f.Lines, below.Lines...)
}

// Width returns the columns that a line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Truncate cuts a line that is too wide, and ends it with an ellipsis.
func Truncate(line string, width int) string {
	if len(line) <= width {
		return line
	}
	return ansi.Truncate(line, max(width, 0), "…")
}

// Fit makes a line exactly so wide.
func Fit(line string, width int) string {
	line = Truncate(line, width)
	return line + Spaces(width-Width(line))
}

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Wrap breaks text without styles into lines, between words where it can.
func Wrap(text string, width int) []string {
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, max(width, 2), ""), max(width, 2), true), "\n")
}

// Paragraph is Clean and Wrap, in a role's colour.
func Paragraph(s Screen, role theme.Role, text string) []string {
	lines := Wrap(Clean(text), s.Width)
	for i, line := range lines {
		lines[i] = s.Theme.Fg(role, line)
	}
	return lines
}

// Indent returns the lines behind a prefix.
func Indent(prefix string, lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = prefix + line
	}
	return indented
}

// SpinnerStep is how often a Spinner turns.
const SpinnerStep = 120 * time.Millisecond

// Spinner returns the sign of work that has gone on for so long.
func Spinner(elapsed time.Duration) string {
	frames := []rune("◜◠◝◞◡◟")
	return string(frames[int(max(elapsed, 0)/SpinnerStep)%len(frames)])
}

// Count shortens a number: 999, 1.2k, 12k, 1.2M, 12M.
func Count(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 9950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	case n < 9_950_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0fM", float64(n)/1e6)
}
