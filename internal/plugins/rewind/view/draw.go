package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

const (
	// outside is the rows that the footer and the end of the transcript take from a dialog.
	outside = 6
	// maxHeight leaves some of the conversation in sight on a tall screen.
	maxHeight = 32
)

func widget(state changes.State, s term.Screen) string {
	t := s.Theme
	summary := join(" ", t.Fg(theme.Muted, changes.Files(len(state.Files)).Text+" changed"), counts(state.Total(), t))
	return " " + summary + t.Fg(theme.Dim, " · /changes to review")
}

func counts(difference changes.Difference, t *theme.Theme) string {
	return join(" ",
		colored(t, theme.ToolDiffAdded, changes.Difference{Added: difference.Added}.Counts()),
		colored(t, theme.ToolDiffRemoved, changes.Difference{Removed: difference.Removed}.Counts()))
}

func colored(t *theme.Theme, role theme.Role, text string) string {
	if text == "" {
		return ""
	}
	return t.Fg(role, text)
}

func join(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), between)
}

func letter(status changes.Status, t *theme.Theme) string {
	switch status {
	case changes.Created:
		return t.Fg(theme.ToolDiffAdded, "A ")
	case changes.Deleted:
		return t.Fg(theme.ToolDiffRemoved, "D ")
	}
	return t.Fg(theme.Warning, "M ")
}

func describe(file changes.File, t *theme.Theme) list.Row {
	row := list.Row{Lead: letter(file.Status, t), Label: file.Path, Note: file.Note, Tail: counts(file.Difference, t)}
	if file.Conflict {
		row.Tail = join("  ", t.Fg(theme.Warning, file.Caution), row.Tail)
	}
	return row
}

// dialog keeps its height from file to file, so that the list does not jump.
func (v *display) dialog() term.Frame {
	s, t := v.screen, v.screen.Theme
	inner, edge := s.Narrower(term.BoxMargin), s.Narrower(term.BoxMargin+2)
	room := max(min(s.Height-outside, maxHeight)-2, 3)

	hints, lesser := []string{"a", "accept", "r", "revert"}, []string{"A", "accept all", "R", "revert all", "u", "undo"}
	if v.state.Redos > 0 {
		lesser = append(lesser, "U", "redo")
	}
	if v.running {
		hints, lesser = hints[:2], lesser[:2]
	}
	var below []string
	leave := []string{"esc", "close"}
	all := slices.Concat(hints, lesser, leave)
	if term.Width(term.Hints(term.Screen{Width: 1 << 10, Theme: t}, all...)) > edge.Width {
		all, below, room = slices.Concat(hints, leave), []string{term.Hints(inner, lesser...)}, room-1
	}

	if gaps := v.state.Gaps; len(gaps) > 0 {
		note := term.Spelled(changes.Unrecorded(gaps)[0])
		if len(gaps) > 1 || term.Width(note) > inner.Width {
			note = "Some changes are not recorded: see /rewind-list."
		}
		below, room = slices.Insert(below, 0, t.Fg(theme.Warning, note)), room-1
	}

	inner.Height = max(room/3, 1)
	content := v.files.View(inner)
	v.page = max(room-len(content.Lines)-1, 1)
	content.Lines = slices.Concat(content.Lines, v.diff(inner), below)
	return term.Box{
		Border: term.Rounded(), Color: theme.Border, Title: theme.Bold(t.Fg(theme.Accent, "Changes")),
		Note: join(" ", t.Fg(theme.Dim, cmp.Or(v.files.Position(), changes.Files(v.files.Len()).Text)),
			counts(v.state.Total(), t)),
		Foot: term.Hints(edge, all...),
	}.Around(s, content)
}

// diff is a rule, and a page of the preview.
func (v *display) diff(s term.Screen) []string {
	t, rows := s.Theme, make([]string, v.page)
	selected, _ := v.files.Selected()
	lines, place := v.preview.Lines, ""
	if selected.ID != v.preview.ID {
		lines = nil
	} else if len(lines) == 0 {
		rows[0] = t.Fg(theme.Dim, "No lines to show: "+cmp.Or(selected.Note, "the file is empty")+".")
	}
	v.top = max(min(v.top, len(lines)-v.page), 0)
	shown, digits := lines[v.top:min(v.top+v.page, len(lines))], 0
	for _, line := range lines {
		digits = max(digits, len(strconv.Itoa(line.Number)))
	}
	for i, line := range shown {
		rows[i] = drawLine(line, digits, t)
	}
	if len(shown) < len(lines) {
		place = " " +
			term.Hints(s, "pgdn", fmt.Sprintf("%d-%d of %d", v.top+1, v.top+len(shown), len(lines)+v.preview.More))
	}
	return append([]string{
		t.Fg(theme.BorderMuted, strings.Repeat("─", max(s.Width-term.Width(place), 0))) + place,
	}, rows...)
}

func drawLine(line changes.Line, digits int, t *theme.Theme) string {
	role := theme.Muted
	switch line.Sign {
	case "":
		return term.Spaces(digits-1) + t.Fg(theme.Dim, "⋮")
	case "+":
		role = theme.ToolDiffAdded
	case "-":
		role = theme.ToolDiffRemoved
	}
	return t.Fg(theme.Dim, fmt.Sprintf("%*d ", digits, line.Number)) +
		t.Fg(role, line.Sign+" "+term.Clean(strings.TrimPrefix(line.Text, "\ufeff")))
}
