package transcript

import (
	"slices"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// search finds text in the lines as they are drawn, in any letter case.
type search struct {
	query   string
	current place
	found   bool
}

func (s search) mark(t *theme.Theme, at place, line string) string {
	if s.query == "" {
		return line
	}
	style := func(text string) string {
		if s.found && at == s.current {
			return theme.Bold(theme.Reverse(t.Fg(theme.Accent, text)))
		}
		return theme.Underline(t.Bg(theme.SearchMatchBg, t.Fg(theme.SearchMatchText, text)))
	}
	column := 0
	pieces := strings.Split(strings.ToLower(term.Unstyled(line)), s.query)
	for _, before := range pieces[:len(pieces)-1] {
		column += term.Width(before)
		line = restyle(line, column, column+term.Width(s.query), style)
		column += term.Width(s.query)
	}
	return line
}

// Find shows the nearest match above the bottom of the screen, and reports whether there is one. "" ends the search.
func (v *Viewport) Find(query string) bool {
	v.search = search{query: strings.ToLower(query)}
	if query == "" || len(v.rows) == 0 {
		return false
	}
	v.search.current = v.rows[len(v.rows)-1]
	v.search.current.row++
	return v.FindNext(-1)
}

// FindNext shows the next line with a match, or with a step of -1 the one before. It wraps at the ends.
func (v *Viewport) FindNext(step int) bool {
	if v.search.query == "" {
		return false
	}
	from, total := v.search.current, v.t.Len()
	for n := 0; n <= total; n++ {
		index := (from.item + n*step + total) % total
		rows := v.matchingRows(index)
		if step < 0 {
			slices.Reverse(rows)
		}
		for _, row := range rows {
			if n > 0 || (row-from.row)*step > 0 {
				v.search.current, v.search.found = place{index, row}, true
				if !slices.Contains(v.rows, v.search.current) {
					v.show(v.move(v.search.current, -v.height/2))
				}
				return true
			}
		}
	}
	return false
}

func (v *Viewport) matchingRows(index int) (rows []int) {
	// Markdown is slow to draw, so it is drawn only if its source has the words.
	if p, ok := v.t.items[index].block.(*prose); ok {
		source := strings.ToLower(p.source())
		missing := func(word string) bool { return !strings.Contains(source, word) }
		if slices.ContainsFunc(strings.Fields(v.search.query), missing) {
			return nil
		}
	}
	for row := range v.t.Rows(index) {
		if strings.Contains(strings.ToLower(term.Unstyled(v.t.Line(index, row))), v.search.query) {
			rows = append(rows, row)
		}
	}
	return rows
}
