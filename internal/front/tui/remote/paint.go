package remote

import (
	"cmp"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/term"
)

// maxLines and maxWidth are above any screen, and bound what is kept of a component that has run wild.
const maxLines, maxWidth = 10_000, 1000

// clean leaves the lines their colours and links, and no other sequence. It changes none of the lists that it has.
func (s *Scene) clean() {
	for _, drawing := range []**Drawing{&s.Header, &s.Footer, &s.Editor, &s.Dialog} {
		if *drawing != nil {
			*drawing = &Drawing{styled((*drawing).Lines, maxWidth), (*drawing).Caret}
		}
	}
	s.Above, s.Below = styled(s.Above, maxWidth), styled(s.Below, maxWidth)
	s.Working.Frames = styled(s.Working.Frames, maxWidth)
	s.Working.Message = styled([]string{s.Working.Message}, maxWidth)[0]
	s.Overlays = slices.Clone(s.Overlays)
	for i, patch := range s.Overlays {
		s.Overlays[i].Lines = styled(patch.Lines, patch.Width)
	}
}

func styled(lines []string, width int) []string {
	lines = slices.Clone(lines[:min(len(lines), maxLines)])
	for i, line := range lines {
		lines[i] = term.Truncate(term.Styled(line), width)
	}
	return lines
}

// Frame returns as much of a drawing as fits: its end, or the part with the caret.
func (d *Drawing) Frame(screen term.Screen) term.Frame {
	first := max(len(d.Lines)-screen.Height, 0)
	var frame term.Frame
	if d.Caret != nil {
		first = min(first, max(d.Caret.Y, 0))
		frame.Caret = &term.Point{X: d.Caret.X, Y: d.Caret.Y - first}
	}
	first = min(first, len(d.Lines))
	frame.Lines = d.Lines[first:min(first+screen.Height, len(d.Lines))]
	return frame
}

// Float lays the overlays over a frame, which it first makes as high as the screen.
func (s *Scene) Float(frame term.Frame, screen term.Screen) term.Frame {
	if len(s.Overlays) == 0 {
		return frame
	}
	whole := term.Frame{Lines: make([]string, max(screen.Height-len(frame.Lines), 0))}
	whole.Add(frame)
	if s.Focused {
		whole.Caret = s.OverlayCaret
	}
	for _, patch := range s.Overlays {
		for y, line := range patch.Lines {
			row := patch.Row + y
			if row < 0 || row >= len(whole.Lines) {
				continue
			}
			under := whole.Lines[row]
			whole.Lines[row] = term.Fit(ansi.Truncate(under, patch.Column, ""), patch.Column) + ansi.ResetStyle +
				term.Fit(line, patch.Width) + from(under, patch.Column+patch.Width)
		}
	}
	return whole
}

// from returns a line from a column on, with a blank for the half of a wide character.
func from(line string, column int) string {
	rest := ansi.TruncateLeft(line, column, "")
	if term.Width(rest) > max(term.Width(line)-column, 0) {
		return " " + ansi.TruncateLeft(line, column+1, "")
	}
	return rest
}

// Spinner returns the frame to show after some time at work, and how long each shows.
func (w Working) Spinner(elapsed time.Duration) (frame string, step time.Duration) {
	step = max(time.Duration(cmp.Or(w.IntervalMs, 80))*time.Millisecond, 30*time.Millisecond)
	if len(w.Frames) == 0 {
		return "", step
	}
	return w.Frames[int(elapsed/step)%len(w.Frames)], step
}
