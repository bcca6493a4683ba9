package form

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// passage is the text above the answer. If it is too long, page lines of it show, from the line top.
type passage struct {
	lines     []string
	drawnFor  term.Screen
	top, page int
	// focus is a line that the next view brings into sight.
	focus int
}

func (p *passage) scrolls() bool { return p.page < len(p.lines) }

func (p *passage) fill(s term.Screen, draw func(term.Screen) (lines []string, focus int)) {
	if look := (term.Screen{Width: s.Width, Theme: s.Theme}); p.lines == nil || p.drawnFor != look {
		p.lines, p.focus = draw(s)
		p.drawnFor = look
	}
}

// view has one line more than the page: a gap, or the warning that there is more to read.
func (p *passage) view(s term.Screen, page int, pageKey string) term.Frame {
	p.page = max(page, 1)
	if p.focus >= p.page {
		p.top = p.focus - p.page/2
	}
	p.top, p.focus = max(min(p.top, len(p.lines)-p.page), 0), 0
	end, gap := min(p.top+p.page, len(p.lines)), ""
	if p.scrolls() {
		gap = s.Theme.Fg(theme.Warning, fmt.Sprintf("↕ lines %d-%d of %d", p.top+1, end, len(p.lines))) + " " +
			term.Hints(s, pageKey, "shows more")
	}
	return term.Frame{Lines: append(p.lines[p.top:end:end], gap)}
}

// drawQuestion also returns the first line with marked code.
func drawQuestion(question protocol.Question, s term.Screen) (lines []string, focus int) {
	for _, line := range term.Paragraph(s, theme.Text, question.Title) {
		lines = append(lines, theme.Bold(line))
	}
	if address := addressIn(question.Code); address != "" {
		lines = append(lines, "")
		for part := range strings.SplitSeq(ansi.Hardwrap(address, s.Width, true), "\n") {
			lines = append(lines, s.Theme.Link(address, s.Theme.Fg(theme.MarkdownLink, part)))
		}
	} else if len(question.Code) > 0 {
		code, marked := drawCode(question.Code, s.Narrower(2))
		focus = len(lines) + 1 + marked
		lines = append(append(lines, ""), term.Indent(s.Theme.Fg(theme.BorderMuted, "│ "), code)...)
	}
	if question.Detail == "" {
		return lines, focus
	}
	detail := markdown.Render(question.Detail, s, markdown.Style{})
	if len(question.Code) > 0 || strings.Contains(question.Detail, "\n") {
		lines = append(lines, "")
	}
	return append(lines, detail...), focus
}

// addressIn returns code that is a web address and nothing else, or "". Broken into lines, one cannot be selected.
func addressIn(code []protocol.Span) string {
	if len(code) != 1 || code[0].Marked {
		return ""
	}
	text := code[0].Text
	if !strings.HasPrefix(text, "https://") && !strings.HasPrefix(text, "http://") ||
		strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return ""
	}
	return text
}

func roleOf(span protocol.Span) theme.Role {
	switch {
	case span.Added:
		return theme.ToolDiffAdded
	case span.Removed:
		return theme.ToolDiffRemoved
	}
	return theme.Text
}

// drawCode breaks lines at the edge, not between words, so that no character goes unseen.
func drawCode(spans []protocol.Span, s term.Screen) (lines []string, firstMarked int) {
	lines, firstMarked = []string{""}, -1
	column := 0
	for _, span := range spans {
		// The padding makes the span break where it would after what is on its line already.
		wrapped := ansi.Hardwrap(term.Spaces(column)+term.Spelled(span.Text), s.Width, true)
		for i, part := range strings.Split(strings.TrimPrefix(wrapped, term.Spaces(column)), "\n") {
			if i > 0 {
				lines, column = append(lines, ""), 0
			}
			styled := s.Theme.Fg(roleOf(span), part)
			if span.Marked && part != "" {
				styled = theme.Bold(theme.Underline(s.Theme.Fg(theme.Error, part)))
				if firstMarked < 0 {
					firstMarked = len(lines) - 1
				}
			}
			lines[len(lines)-1] += styled
			column += term.Width(part)
		}
	}
	return lines, max(firstMarked, 0)
}
