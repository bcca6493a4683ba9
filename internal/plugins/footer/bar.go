package footer

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/plugin/view"
)

// The icons are Nerd Font characters.
const (
	directoryIcon = "\uf4d3"
	branchIcon    = "\uf126"
	worktreeIcon  = "\U000f0405"
	modelIcon     = "\U000f06a9"
	contextIcon   = "\uee9c"
)

// minGauge is the columns of the shortest gauge, with its percentage.
const minGauge = 12

// bar is all that the footer's lines depend on.
type bar struct {
	splitBelow int
	icons      bool
	screen     term.Screen
	status     view.Status
	repo       repo
}

// lines wraps sections whole, and cuts only one that is wider than a line.
func (b bar) lines() []string {
	width, dot := b.screen.Narrower(2).Width, b.fg(theme.Dim, " · ")
	var lines []string
	room := 0
	add := func(sections ...string) {
		for _, section := range slices.DeleteFunc(sections, func(s string) bool { return s == "" }) {
			room -= term.Width(dot + section)
			if room >= 0 {
				lines[len(lines)-1] += dot + section
			} else {
				lines, room = append(lines, term.Truncate(section, width)), width-term.Width(section)
			}
		}
	}
	add(b.directory(), b.branch(width), b.worktree(), b.model(), b.thinking())
	for _, text := range b.status.Texts {
		add(b.fg(theme.Muted, text))
	}
	if b.screen.Width < b.splitBelow {
		room = 0
	}
	if usage := b.usage(); term.Width(strings.Join(usage, " ")) <= width {
		add(strings.Join(usage, " "))
	} else {
		add(usage...)
	}
	if left := room - term.Width(dot); left >= minGauge {
		add(b.gauge(left))
	} else {
		add(b.gauge(width))
	}
	return term.Indent(term.Spaces(min(b.screen.Width-width, 1)), lines)
}

func (b bar) fg(role theme.Role, text string) string { return b.screen.Theme.Fg(role, text) }

func (b bar) icon(icon string) string {
	if !b.icons {
		return ""
	}
	return icon + " "
}

func (b bar) directory() string {
	name := filepath.Base(b.status.WorkDir)
	return b.fg(theme.SyntaxFunction, b.icon(directoryIcon)+term.OneLine(name))
}

// branch shortens the name before it gives up a count.
func (b bar) branch(width int) string {
	r, counts := b.repo, ""
	if r.branch == "" {
		return ""
	}
	for _, count := range []struct {
		sign string
		n    int
		role theme.Role
	}{
		{"●", r.staged, theme.Success},
		{"~", r.unstaged, theme.Warning},
		{"U", r.untracked, theme.Dim},
		{"↑", r.ahead, theme.MarkdownLink},
		{"↓", r.behind, theme.Warning},
	} {
		if count.n > 0 {
			counts += " " + b.fg(count.role, count.sign+term.Count(count.n))
		}
	}
	if !r.counted {
		counts = " " + b.fg(theme.Dim, "?")
	}
	name := term.Truncate(b.icon(branchIcon)+term.OneLine(r.branch), max(width-term.Width(counts), 4))
	return b.fg(theme.Success, name) + counts
}

func (b bar) worktree() string {
	if b.repo.worktree == "" {
		return ""
	}
	label := "worktree "
	if b.icons {
		label = b.icon(worktreeIcon)
	}
	return b.fg(theme.Dim, label) + b.fg(theme.Muted, term.OneLine(b.repo.worktree))
}

func (b bar) model() string {
	if b.status.Model == nil {
		return b.fg(theme.Warning, "no model")
	}
	return b.fg(theme.SyntaxType, b.icon(modelIcon)+term.OneLine(b.status.Model.ID))
}

func (b bar) thinking() string {
	level := term.OneLine(string(b.status.Thinking))
	if level == "" || b.status.Thinking == llm.LevelOff {
		return ""
	}
	return b.fg(theme.Role("thinking"+strings.ToUpper(level[:1])+level[1:]), "◐") + " " + b.fg(theme.Muted, level)
}

func (b bar) usage() (parts []string) {
	tokens := b.status.Tokens
	for i, n := range []int{tokens.Input, tokens.Output, tokens.CacheRead, tokens.CacheWrite} {
		if n > 0 {
			parts = append(parts, b.fg(theme.Dim, []string{"↑", "↓", "R", "W"}[i])+b.fg(theme.Muted, term.Count(n)))
		}
	}
	if b.status.Cost > 0 {
		parts = append(parts, b.fg(theme.Muted, fmt.Sprintf("$%.2f", b.status.Cost)))
	}
	context := b.status.Context
	if context == nil || context.ContextWindow <= 0 {
		return parts
	}
	used, role := "?", theme.Muted
	if context.Tokens != nil {
		used = term.Count(*context.Tokens)
	}
	if percent, _ := b.percent(); percent > 95 {
		role = theme.Error
	} else if percent > 80 {
		role = theme.Warning
	}
	return append(parts, b.fg(role, used+"/"+term.Count(context.ContextWindow)))
}

func (b bar) percent() (percent float64, known bool) {
	if percent := b.status.Context.Percent; percent != nil {
		return max(*percent, 0), true
	}
	return 0, false
}

// gauge shows how full the context window is, in exactly so many columns.
func (b bar) gauge(width int) string {
	if b.status.Context == nil || b.status.Context.ContextWindow <= 0 {
		return ""
	}
	percent, known := b.percent()
	role, label, alarm, track := theme.SyntaxString, "?", "", "━"
	if known {
		label = fmt.Sprintf("%.0f%%", percent)
	}
	if percent >= 90 {
		role, alarm = theme.Error, "!!"
	} else if percent >= 70 {
		role, alarm = theme.Warning, "!"
	}
	if b.screen.Theme.Colorless {
		label, track = label+alarm, "┄"
	}
	icon := b.icon(contextIcon)
	length := max(width-term.Width(icon+label)-1, 0)
	filled := min(int(math.Ceil(percent*float64(length)/100)), length)
	used := b.fg(role, icon+strings.Repeat("━", filled))
	free := b.fg(theme.BorderMuted, strings.Repeat(track, length-filled))
	return used + free + " " + b.fg(role, label)
}
