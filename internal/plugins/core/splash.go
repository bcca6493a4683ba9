package core

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

const (
	frames    = 14
	frameTime = 35 * time.Millisecond
	// roomyHeight is the lines of the lowest screen that has room for the wordmark.
	roomyHeight = 20
)

// splash is the head of the transcript.
type splash struct {
	terminal  view.Terminal
	animation string
	screen    term.Screen
	status    view.Status
	frame     int
	shown     []string
}

func showSplash(terminal view.Terminal, animation string) {
	s := &splash{terminal: terminal, animation: animation}
	terminal.OnStatus(func(status view.Status) {
		s.status = status
		s.draw()
	})
	terminal.OnScreen(func(screen term.Screen) {
		s.screen = screen
		s.draw()
	})
	s.advance()
}

func (s *splash) advance() {
	if s.frame < frames {
		s.terminal.After(frameTime, func() {
			s.frame++
			s.draw()
			s.advance()
		})
	}
}

func (s *splash) draw() {
	if s.screen.Theme == nil {
		return
	}
	if s.animation == still || !s.status.Fresh || s.status.Quiet == "true" || s.screen.Theme.Colorless || !s.hasRoom() {
		s.frame = frames
	}
	if lines := s.lines(); !slices.Equal(lines, s.shown) {
		s.shown = lines
		s.terminal.SetHeader(lines)
	}
}

func (s *splash) hasRoom() bool {
	return s.screen.Width >= markWidth+2 && s.screen.Height >= roomyHeight
}

func (s *splash) lines() []string {
	if s.status.Quiet == "true" {
		return nil
	}
	t, inner := s.screen.Theme, s.screen.Narrower(2)
	version := t.Fg(theme.Dim, " "+term.OneLine(s.status.Version))
	lines := []string{theme.Bold(t.Fg(theme.Accent, "Archimedes")) + version}
	if s.hasRoom() {
		lines = drawMark(t, s.animation, float64(s.frame)/frames)
		if markWidth+term.Width(version) < s.screen.Width {
			lines[markHeight-1] += version
		}
		lines = slices.Concat([]string{""}, lines, []string{""})
	}
	key := s.status.Keys
	lines = append(lines, term.Hints(inner,
		key[keys.ModelSelect], "model", key[keys.ThinkingCycle], "thinking", "/hotkeys", "all keys",
		key[keys.ToolsExpand], "expand", key[keys.Exit], "quit"))
	if loaded := s.loaded(inner); s.status.Quiet == "" && loaded != nil {
		lines = append(append(lines, ""), loaded...)
	}
	for i, line := range lines {
		if line != "" {
			lines[i] = term.Truncate(" "+line, s.screen.Width)
		}
	}
	return lines
}

// loaded gives each kind of resource one line, and counts the names that do not fit.
func (s *splash) loaded(screen term.Screen) (lines []string) {
	const labelWidth = 9
	list := func(label string, names []string, shown func(string) string) {
		line, room := "", screen.Width-labelWidth
		for i, name := range names {
			longer := strings.TrimPrefix(line+", "+term.OneLine(shown(name)), ", ")
			if more := fmt.Sprintf(" +%d", len(names)-i); i > 0 && term.Width(longer)+len(more) > room {
				line += more
				break
			}
			line = longer
		}
		if line != "" {
			heading := screen.Theme.Fg(theme.Dim, term.Fit(label, labelWidth))
			lines = append(lines, heading+screen.Theme.Fg(theme.Muted, line))
		}
	}
	list("context", s.status.Loaded.Instructions, s.shortPath)
	list("skills", s.status.Loaded.Skills, func(name string) string { return name })
	list("prompts", s.status.Loaded.Templates, func(name string) string { return "/" + name })
	return lines
}

func (s *splash) shortPath(path string) string {
	if inside, err := filepath.Rel(s.status.WorkDir, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	if inside, err := filepath.Rel(s.terminal.Env().Home(), path); err == nil && filepath.IsLocal(inside) {
		return filepath.Join("~", inside)
	}
	return path
}
