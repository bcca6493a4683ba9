package dialogs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

const (
	// The window is drawn as a grid whose rows are as wide as the table below it.
	gridRows, maxChartWidth = 4, 72
	maxFiles                = 8
)

// share is one kind of thing in the window. Each has a sign of its own, which tells them apart without colour.
type share struct {
	name, sign string
	color      theme.Role
	tokens     int
	parts      []protocol.ContextPart
}

// chart is a picture of the context window.
type chart struct {
	window, used int
	counted      bool
	shares       []share
	sources      []protocol.Source
}

func showContext(app ui.App) {
	ui.Call(app, &protocol.GetContext{}, func(whole protocol.ContextParts) {
		short := func(path string) string {
			return panel.Tilde(app, strings.TrimPrefix(path, app.Workspace().WorkDir+string(filepath.Separator)))
		}
		for i, part := range whole.Parts {
			if part.Group == "files" {
				whole.Parts[i].Name = short(part.Name)
			}
		}
		for i, source := range whole.Sources {
			whole.Sources[i].Path, whole.Sources[i].ImportedBy = short(source.Path), short(source.ImportedBy)
		}
		app.Show(newChart(whole).draw)
	})
}

func newChart(whole protocol.ContextParts) chart {
	c := chart{window: whole.Window, counted: whole.Counted, sources: whole.Sources, shares: []share{
		{name: "prompt", sign: "◆", color: theme.SyntaxKeyword},
		{name: "tools", sign: "▲", color: theme.SyntaxFunction},
		{name: "files", sign: "■", color: theme.Success},
		{name: "messages", sign: "●", color: theme.Accent},
	}}
	for i := range c.shares {
		s := &c.shares[i]
		for _, part := range whole.Parts {
			if part.Group == s.name {
				s.parts, s.tokens = append(s.parts, part), s.tokens+part.Tokens
			}
		}
		slices.SortStableFunc(s.parts, func(a, b protocol.ContextPart) int { return b.Tokens - a.Tokens })
		c.used += s.tokens
		switch {
		case s.name == "prompt" && len(s.parts) == 1:
			s.parts = nil
		case s.name == "files" && len(s.parts) > maxFiles:
			rest := protocol.ContextPart{Name: fmt.Sprintf("and %d more", len(s.parts)-maxFiles+1)}
			for _, part := range s.parts[maxFiles-1:] {
				rest.Tokens += part.Tokens
			}
			s.parts = append(s.parts[:maxFiles-1], rest)
		}
	}
	left, reserved := max(c.window-c.used, 0), 0
	if whole.CompactAbove > 0 {
		reserved = min(c.window-whole.CompactAbove, left)
	}
	c.shares = append(c.shares, share{name: "free", sign: "·", color: theme.Dim, tokens: left - reserved})
	if reserved > 0 {
		c.shares = append(c.shares, share{
			name: "reserved for compaction", sign: "×", color: theme.Dim, tokens: reserved,
		})
	}
	return c
}

func (c chart) draw(s term.Screen) []string {
	t, width := s.Theme, min(s.Width, maxChartWidth)
	method := map[bool]string{true: "counted", false: "estimated"}[c.counted]
	lines := []string{theme.Bold(t.Fg(theme.Accent, "Context")) + "  " + term.Count(c.used) + " of " +
		term.Count(c.window) + " tokens" +
		t.Fg(theme.Dim, " · "+c.percent(c.used)+" · "+method), ""}
	lines = append(append(lines, c.grid(t, (width+1)/2)...), "")

	const figures = 14
	bars := max(width-40, 0) / 2
	row := func(name, bar string, color theme.Role, tokens int, percent string) string {
		return term.Fit(name, max(width-1-figures-bars, 4)) + term.Spaces(bars-term.Width(bar)) + bar +
			t.Fg(color, fmt.Sprintf("%7s", term.Count(tokens))) + t.Fg(theme.Dim, fmt.Sprintf("%7s", percent))
	}
	for _, share := range c.shares {
		lines = append(lines, row(t.Fg(share.color, share.sign)+" "+share.name, "", theme.Text, share.tokens,
			c.percent(share.tokens)))
		for _, part := range share.parts {
			bar := t.Fg(share.color, strings.Repeat("━", part.Tokens*max(bars-1, 0)/max(c.used, 1)))
			name := "    " + t.Fg(theme.Muted, term.OneLine(part.Name))
			lines = append(lines, row(name, bar, theme.Muted, part.Tokens, ""))
		}
	}
	for i, line := range lines {
		lines[i] = term.Truncate(line, s.Width)
	}
	return append(lines, c.drawSources(s)...)
}

// drawSources wraps, since the end of a path or of a list matters as much as its start.
func (c chart) drawSources(s term.Screen) (lines []string) {
	const kindWidth = len("instructions") + 2
	t := s.Theme
	if len(c.sources) > 0 {
		lines = []string{"", theme.Bold(t.Fg(theme.Accent, "Loaded from"))}
	}
	for _, source := range c.sources {
		kind, note := source.Kind, strings.Join(source.Names, ", ")
		if kind == "folder" {
			kind, note = "instructions", "for work in its folder"
		}
		if source.ImportedBy != "" {
			note = "imported by " + source.ImportedBy
		}
		text := term.OneLine(source.Path)
		if note != "" {
			text += t.Fg(theme.Dim, " · "+term.OneLine(note))
		}
		for _, line := range term.Wrap(text, max(s.Width-kindWidth, 1)) {
			lines = append(lines, t.Fg(theme.Muted, term.Fit(kind, kindWidth))+line)
			kind = ""
		}
	}
	return lines
}

func (c chart) percent(tokens int) string {
	percent := 100 * float64(tokens) / float64(max(c.window, 1))
	if 0 < percent && percent < 0.1 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", percent)
}

// grid gives each share its cells, and at least one to any that is not empty.
func (c chart) grid(t *theme.Theme, columns int) (lines []string) {
	var cells []string
	size, sum := gridRows*columns, 0
	for _, share := range c.shares {
		sum += share.tokens
		due := max(sum*size/max(c.window, c.used, 1), len(cells)+min(share.tokens, 1))
		for len(cells) < min(due, size) {
			cells = append(cells, t.Fg(share.color, share.sign))
		}
	}
	for row := range slices.Chunk(cells, columns) {
		lines = append(lines, strings.Join(row, " "))
	}
	return lines
}
