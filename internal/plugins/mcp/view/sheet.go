package view

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

const (
	// outside is the rows that the box, the footer and the end of the transcript take from a dialog.
	outside              = 7
	minHeight, maxHeight = 6, 28
	// maxTextBytes bounds the work for a server's text, and is more than a dialog shows of it.
	maxTextBytes = 4096
)

// sheet is what stands in and on the box.
type sheet struct {
	title, note string
	content     term.Frame
	hints       []string
	spins       bool
}

func (s sheet) frame(screen term.Screen) term.Frame {
	return term.Box{
		Border: term.Rounded(), Color: theme.Border, Title: theme.Bold(screen.Theme.Fg(theme.Accent, s.title)),
		Note: s.note, Foot: term.Hints(screen.Narrower(term.BoxMargin+2), s.hints...),
	}.Around(screen, s.content)
}

// notice is the outcome of an action.
type notice struct {
	text   string
	failed bool
}

func (n notice) lines(s term.Screen) []string {
	const most = 3
	if n.failed {
		return signed(s, theme.Error, "✗ ", n.text, most)
	}
	return signed(s, theme.Text, "· ", n.text, most)
}

func (v *display) progress(doing string, s term.Screen) string {
	return s.Theme.Fg(theme.Accent, term.Spinner(time.Since(v.born))) + " " + term.OneLine(doing) + "…"
}

// paragraph wraps a text into at most so many lines.
func paragraph(s term.Screen, role theme.Role, text string, most int) []string {
	text = strings.TrimSpace(start(text))
	if text == "" {
		return nil
	}
	return clip(term.Paragraph(s, role, text), most, s)
}

// signed is a paragraph that hangs from a sign.
func signed(s term.Screen, role theme.Role, sign, text string, most int) []string {
	lines := paragraph(s.Narrower(term.Width(sign)), role, text, most)
	for i, line := range lines {
		lines[i], sign = s.Theme.Fg(role, sign)+line, term.Spaces(term.Width(sign))
	}
	return lines
}

// clip ends with an ellipsis if it leaves lines out.
func clip(lines []string, most int, s term.Screen) []string {
	most = max(most, 0)
	if len(lines) > most {
		lines = lines[:most]
		if most > 0 {
			lines[most-1] = term.Truncate(lines[most-1]+s.Theme.Fg(theme.Dim, " …"), s.Width)
		}
	}
	return lines
}

func padded(lines []string, height int) []string {
	return append(lines, make([]string, max(height-len(lines), 0))...)
}

func start(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "") }

func rule(s term.Screen) string { return s.Theme.Fg(theme.BorderMuted, strings.Repeat("─", s.Width)) }

func checkbox(t *theme.Theme, on bool) string {
	if on {
		return t.Fg(theme.Dim, "[") + t.Fg(theme.Success, "✓") + t.Fg(theme.Dim, "]") + " "
	}
	return t.Fg(theme.Dim, "[ ]") + " "
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// joined leaves out the parts that are empty.
func joined(between string, parts ...string) (whole string) {
	for _, part := range parts {
		if whole != "" && part != "" {
			whole += between
		}
		whole += part
	}
	return whole
}

// short shortens the path that a text starts with.
func (v *display) short(text string) string {
	const separator = string(filepath.Separator)
	if rest, inProject := strings.CutPrefix(text, v.agent.WorkDir+separator); inProject && v.agent.WorkDir != "" {
		return rest
	}
	if rest, atHome := strings.CutPrefix(text, v.terminal.Env().Home()+separator); atHome {
		return "~" + separator + rest
	}
	return text
}

// problems names the files and entries that did not load, in at most so many lines.
func (v *display) problems(s term.Screen, most int) (lines []string) {
	all := v.state.Problems
	for i, problem := range all {
		room := most - len(lines)
		if room <= 1 && i > 0 && i < len(all)-1 {
			lines = append(lines,
				s.Theme.Fg(theme.Warning, "! "+counted(len(all)-i, "more problem")+": /mcp status lists them"))
			break
		}
		if i < len(all)-1 && room > 1 {
			room--
		}
		lines = append(lines, signed(s, theme.Warning, "! ", v.short(problem), room)...)
	}
	return lines[:max(min(len(lines), most), 0)]
}
