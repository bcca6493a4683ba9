// Package panel is what dialogs are made of: a titled box with hints, a picker, a menu and a one-line question.
package panel

import (
	"path/filepath"
	"strconv"
	"strings"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

// Chrome is the box round a dialog. Its texts are plain.
type Chrome struct {
	Title, Note string
	// Hints are pairs of a key and what it does. More are lesser ones, which move into the box if its edge is full.
	Hints, More []string
	// Guard, if set, hides the hints for as long as it holds keys back.
	Guard *Guard
}

// Inside returns the room for the content.
func (c Chrome) Inside(s term.Screen) term.Screen {
	inner := s.Narrower(term.BoxMargin)
	inner.Height = max(s.Height-2-len(c.overflow(s)), 1)
	return inner
}

// Around draws the box. Content that is too tall loses its start, since what takes the keys comes last.
func (c Chrome) Around(s term.Screen, content term.Frame) term.Frame {
	if excess := len(content.Lines) - c.Inside(s).Height; excess > 0 {
		content.Lines = content.Lines[excess:]
		if content.Caret != nil {
			content.Caret = &term.Point{X: content.Caret.X, Y: max(content.Caret.Y-excess, 0)}
		}
	}
	t, overflow := s.Theme, c.overflow(s)
	box := term.Box{
		Border: term.Rounded(), Color: theme.Border,
		Title: theme.Bold(t.Fg(theme.Accent, term.OneLine(c.Title))), Note: t.Fg(theme.Dim, term.OneLine(c.Note)),
		Foot: term.Hints(edge(s), c.allHints()...),
	}
	if overflow != nil {
		box.Foot = term.Hints(edge(s), c.Hints...)
	}
	if c.Guard.Holding() {
		box.Foot = t.Fg(theme.Dim, "keys count after a pause")
	} else if c.Guard.Wary() {
		box.Foot = t.Fg(theme.Warning, "you were typing: enter counts the second time")
	}
	content.Add(term.Frame{Lines: overflow})
	frame := box.Around(s, content)
	for i, line := range frame.Lines {
		frame.Lines[i] = term.Truncate(line, s.Width)
	}
	return frame
}

func edge(s term.Screen) term.Screen { return s.Narrower(term.BoxMargin + 2) }

// allHints keeps the last of Hints, which is the way out, at the end.
func (c Chrome) allHints() []string {
	last := max(len(c.Hints)-2, 0)
	return append(append(c.Hints[:last:last], c.More...), c.Hints[last:]...)
}

// overflow returns the lesser hints as lines for the box, or nil if the edge has room for them or the screen has none.
func (c Chrome) overflow(s term.Screen) []string {
	const maxLines, minHeight = 3, 14
	wide := term.Screen{Width: 1 << 16, Theme: s.Theme}
	if len(c.More) == 0 || s.Height < minHeight || term.Width(term.Hints(wide, c.allHints()...)) <= edge(s).Width {
		return nil
	}
	lines, start := []string{""}, 0
	for end := 2; end <= len(c.More) && len(lines) <= maxLines; end += 2 {
		if end == len(c.More) || term.Width(term.Hints(wide, c.More[start:end+2]...)) > s.Width-term.BoxMargin {
			lines, start = append(lines, term.Hints(wide, c.More[start:end]...)), end
		}
	}
	return lines
}

// Hints returns those of a dialog that Enter answers and Esc leaves.
func Hints(app ui.App, confirm, cancel string) []string {
	return []string{app.Keys().Label(keys.SelectConfirm), confirm, app.Keys().Label(keys.SelectCancel), cancel}
}

// Tilde shortens a path in the home directory.
func Tilde(app ui.App, path string) string {
	home := app.Home().Env.Home()
	if rest, ok := strings.CutPrefix(path, home); ok && home != "" && (rest == "" || rest[0] == filepath.Separator) {
		return "~" + rest
	}
	return path
}

// Plural counts things whose plural ends in s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Mark returns the lead of a row that is, or is not, the one in use.
func Mark(t *theme.Theme, inUse bool) string {
	if inUse {
		return t.Fg(theme.Accent, "● ")
	}
	return "  "
}

// Tick returns the lead of a row that can be switched.
func Tick(t *theme.Theme, on bool) string {
	if on {
		return t.Fg(theme.Accent, "● ")
	}
	return t.Fg(theme.Dim, "○ ")
}
