package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// minWidth is the columns below which the terminal's own text does better.
const minWidth = 12

// The colours behind a changed line and word lie so far from the background towards that of its sign.
const lineTint, wordTint = 0.13, 0.3

// tint is the colours of one kind of line.
type tint struct{ sign, line, word string }

// page is a change that is ready to be laid out.
type page struct {
	change
	term.Screen
	limits    limits
	expandKey string
	digits    int
	tints     map[kind]tint
}

func (r *renderer) newPage(screen term.Screen, limits limits, c change, language highlight.Language) page {
	t := screen.Theme
	tints := map[kind]tint{same: {sign: t.Colors[theme.Dim].Fg}}
	p := page{change: c, Screen: screen, limits: limits, expandKey: r.expandKey, tints: tints}
	for _, l := range c.lines {
		p.digits = max(p.digits, len(strconv.Itoa(max(l.before, l.after))))
	}
	code := highlight.Highlighter{Palette: highlight.Roles(func(role theme.Role) string { return t.Colors[role].Fg })}
	if t.Colorless {
		language = highlight.Language{}
	} else {
		for k, role := range map[kind]theme.Role{added: theme.ToolDiffAdded, removed: theme.ToolDiffRemoved} {
			color := t.Colors[role]
			line, word := t.Background.Mix(color.RGB, lineTint), t.Background.Mix(color.RGB, wordTint)
			p.tints[k] = tint{color.Fg, line.Color().Bg, word.Color().Bg}
		}
		if named := highlight.Style(r.style, t.Dark); named != nil {
			code.Palette = named
		}
	}
	c.color(&code, language)
	c.pair()
	return p
}

func (p page) sideWidth() int { return (p.Width - 1) / 2 }

// codeWidth is what the number and the sign leave of a width.
func (p page) codeWidth(width int) int { return max(width-p.digits-4, 2) }

func (p page) unified() (rows []string) {
	for _, l := range p.lines {
		rows = append(rows, p.rows(l, l.after, p.Width)...)
	}
	return rows
}

// split sets each line beside its partner, and those without one beside each other.
func (p page) split() (rows []string) {
	left, bar := p.sideWidth(), p.Theme.Fg(theme.BorderMuted, "│")
	for before, after := range p.runs {
		for len(before)+len(after) > 0 {
			takeOld := len(before) > 0 && (before[0].partner == nil || before[0].partner == after[0])
			takeNew := len(after) > 0 && (after[0].partner == nil || after[0].partner == before[0])
			var lefts, rights []string
			if takeOld {
				lefts, before = p.rows(before[0], before[0].before, left), before[1:]
			}
			if takeNew {
				rights, after = p.rows(after[0], after[0].after, p.Width-left-1), after[1:]
			}
			height := max(len(lefts), len(rights))
			lefts = append(lefts, make([]string, height)...)
			rights = append(rights, make([]string, height)...)
			for y := range height {
				rows = append(rows, term.Fit(lefts[y], left)+bar+rights[y])
			}
		}
	}
	return rows
}

func (p page) rows(l *line, number, width int) (rows []string) {
	if l.kind == gap {
		return []string{term.Spaces(p.digits) + p.Theme.Fg(theme.Dim, "⋮")}
	}
	tint, room := p.tints[l.kind], p.codeWidth(width)
	gutter, margin := fmt.Sprintf(" %*d %c ", p.digits, number, l.kind), rich.Style{Fg: tint.sign, Bg: tint.line}
	broken := p.emphasized(l, tint).Break(room)
	if last := p.limits.rows - 1; len(broken) > last+1 {
		broken = append(broken[:last], append(broken[last].Break(room - 1)[0], rich.Span{Text: "…", Style: margin}))
	}
	for _, code := range broken {
		row := slices.Concat(rich.Text{{Text: gutter, Style: margin}}, code)
		if tint.line != "" {
			row = row.Add(term.Spaces(room-code.Width()), rich.Style{Bg: tint.line})
		}
		rows = append(rows, term.Truncate(row.Line(p.Theme), width))
		gutter = term.Spaces(len(gutter))
	}
	return rows
}

// emphasized puts a line on its tint, and its changed words on a stronger one, or without colour underlines them.
func (p page) emphasized(l *line, tint tint) (text rich.Text) {
	at, changed := 0, l.changed
	for _, span := range l.colored {
		span.Bg = tint.line
		if tint.line != "" {
			// The tint is made for a background that may be a guess, so the text cannot be left to the terminal.
			span.Fg = cmp.Or(span.Fg, p.Theme.Colors[theme.Text].RGB.Color().Fg)
		}
		for end := at + len(span.Text); at < end; {
			style, stop := span.Style, end
			if len(changed) > 0 && at < changed[0].from {
				stop = min(end, changed[0].from)
			} else if len(changed) > 0 {
				style.Bg, style.Underline, stop = tint.word, p.Theme.Colorless, min(end, changed[0].to)
				if stop == changed[0].to {
					changed = changed[1:]
				}
			}
			text, at = text.Add(l.text[at:stop], style), stop
		}
	}
	return text
}

func counts(t *theme.Theme, added, removed int) string {
	var parts []string
	if added > 0 {
		parts = append(parts, t.Fg(theme.ToolDiffAdded, fmt.Sprint("+", added)))
	}
	if removed > 0 {
		parts = append(parts, t.Fg(theme.ToolDiffRemoved, fmt.Sprint("-", removed)))
	}
	return strings.Join(parts, " ")
}

func (p page) length() string { return p.Theme.Fg(theme.Dim, lineCount(len(p.lines)+p.hidden, "")) }

// withSummary ends the rows with the size of the change, and what is not shown of it.
func (p page) withSummary(rows []string, size string) []string {
	if p.hidden > 0 {
		size += p.Theme.Fg(theme.Dim, " · "+p.rest())
	}
	return append(rows, term.Truncate(size, p.Width))
}

// rest tells of the hidden lines.
func (p page) rest() string {
	rest := lineCount(p.hidden, "more ")
	if p.limits.expanded {
		return rest + " not shown"
	}
	return strings.TrimSuffix(rest+" · "+p.expandKey, " · ")
}

func lineCount(n int, which string) string {
	if n == 1 {
		return "1 " + which + "line"
	}
	return fmt.Sprintf("%d %slines", n, which)
}
