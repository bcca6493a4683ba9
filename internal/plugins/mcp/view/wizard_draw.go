package view

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/mcp/setup"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

func (w *wizard) sheet(s term.Screen) (shown sheet) {
	below := clip(w.notice.lines(s), s.Height-4, s)
	if len(below) > 0 {
		below = slices.Insert(below, 0, "")
	}
	s.Height -= len(below)
	switch w.step {
	case choosingPreset:
		preset, _ := w.presets.Selected()
		shown = sheet{title: "Add a known server", hints: []string{"enter", "add", "esc", "back"}}
		shown.content = withDetails(&w.presets,
			paragraph(s, theme.Muted, "Runs "+strings.Join(preset.Command, " "), 1), s)
	case choosingSources:
		shown = w.sourcesSheet(s)
	case previewing:
		shown = w.previewSheet(s)
	default:
		shown = sheet{title: "MCP setup", hints: []string{"enter", "choose", "esc", "close"}}
		shown.content = withDetails(&w.menu, w.situation(s), s)
	}
	shown.content.Lines = append(shown.content.Lines, below...)
	return shown
}

func withDetails[T any](rows *list.List[T], details []string, s term.Screen) term.Frame {
	details = clip(details, max(s.Height-1-min(max(rows.Len(), 1), minListRows), 0), s)
	s.Height -= len(details) + 1
	return term.Frame{Lines: slices.Concat(rows.View(s).Lines, []string{rule(s)}, details)}
}

// situation says where the servers go, and what stands in their way.
func (w *wizard) situation(s term.Screen) []string {
	lines := paragraph(s, theme.Muted,
		"Servers are added to this project's .mcp.json. What it has already is never changed.", 3)
	switch {
	case w.survey == nil:
	case w.survey.Problem != "":
		return signed(s, theme.Error, "✗ ",
			w.short(w.survey.Problem)+". Nothing is added until that is mended.", s.Height)
	case w.survey.Exists && !w.survey.Trusted && len(w.written) == 0:
		lines = append(lines, signed(s, theme.Warning, "! ", "It is not loaded until you /trust the project.", 2)...)
	}
	return append(lines, w.problems(s, s.Height/3)...)
}

func (w *wizard) describeStep(of step, _ *theme.Theme) list.Row {
	switch of {
	case scaffolding:
		if w.survey.Exists {
			return list.Row{Label: "Scaffold .mcp.json", Note: "It exists", Color: theme.Dim}
		}
		return list.Row{Label: "Scaffold .mcp.json", Note: "An empty file to fill in"}
	case choosingPreset:
		var names []string
		for _, preset := range w.survey.Presets {
			names = append(names, preset.Name)
		}
		return list.Row{Label: "Add a known server", Note: strings.Join(names, ", ")}
	}
	var tools []string
	for _, source := range w.survey.Sources {
		if importable(source) {
			tools = append(tools, source.Tool)
		}
	}
	if len(tools) == 0 {
		return list.Row{Label: "Import from another tool", Note: "None found"}
	}
	return list.Row{Label: "Import from another tool", Note: strings.Join(slices.Compact(tools), ", ")}
}

func describePreset(preset setup.Preset, t *theme.Theme) list.Row {
	row := list.Row{Label: preset.Name, Note: preset.About}
	if preset.Present {
		row.Tail = t.Fg(theme.Success, "✓ added")
	}
	return row
}

func (w *wizard) describeSource(source setup.Source, t *theme.Theme) list.Row {
	row := list.Row{Lead: "    ", Label: source.Tool, Note: w.short(source.Path), Color: theme.Dim}
	switch {
	case source.Problem != "":
		row.Tail = t.Fg(theme.Error, "unreadable")
	case !source.Exists:
		row.Tail = t.Fg(theme.Dim, "no file")
	case !importable(source):
		row.Tail = t.Fg(theme.Dim, "no servers")
	default:
		row.Lead = checkbox(t, w.ticked[source.Path])
		row.Color = ""
		row.Tail = t.Fg(theme.Muted,
			counted(len(source.Names), "server"))
	}
	return row
}

func (w *wizard) sourcesSheet(s term.Screen) sheet {
	source, _ := w.sources.Selected()
	details := paragraph(s, theme.Error, w.short(source.Problem), s.Height)
	if details == nil {
		details = append(paragraph(s, theme.Dim, w.short(source.Path), 1),
			paragraph(s, theme.Muted, term.OneLine(strings.Join(source.Names, ", ")), detailRows-1)...)
	}
	shown := sheet{title: "Import from another tool", hints: []string{"esc", "back"}}
	if slices.ContainsFunc(w.survey.Sources, importable) {
		shown.hints = append([]string{"space", "tick", "a", "all", "enter", "preview"}, shown.hints...)
	}
	shown.content = withDetails(&w.sources, padded(details, min(detailRows, s.Height-minListRows-1)), s)
	return shown
}

func (w *wizard) previewSheet(s term.Screen) sheet {
	t, p := s.Theme, w.preview
	lines := w.previewLines(s)
	w.page = min(max(s.Height-2, 1), len(lines))
	w.top = max(min(w.top, len(lines)-w.page), 0)

	shown := sheet{title: "Import preview", hints: []string{"esc", "back"}}
	if added := p.Count(setup.Added); added > 0 {
		shown.hints = append([]string{"enter", "add " + counted(added, "server")}, shown.hints...)
	}
	if w.page < len(lines) {
		shown.note = t.Fg(theme.Dim, fmt.Sprintf("%d-%d of %d", w.top+1, w.top+w.page, len(lines)))
		shown.hints = append(shown.hints, "↑↓", "scroll")
	}
	// The warnings are counted here, since they may be off the page.
	warnings := 0
	for _, entry := range p.Entries {
		warnings += len(entry.Warnings)
	}
	totals := []string{t.Fg(theme.Muted, fmt.Sprintf("%d to add", p.Count(setup.Added)))}
	for _, fate := range []setup.Fate{setup.Kept, setup.Skipped} {
		if count := p.Count(fate); count > 0 {
			totals = append(totals, t.Fg(theme.Muted, fmt.Sprintf("%d %s", count, fate)))
		}
	}
	if warnings > 0 {
		totals = append(totals, t.Fg(theme.Warning, counted(warnings, "warning")))
	}
	shown.content.Lines = slices.Concat(lines[w.top:w.top+w.page], []string{
		rule(s), strings.Join(totals, t.Fg(theme.Dim, " · ")),
	})
	return shown
}

func (w *wizard) previewLines(s term.Screen) (lines []string) {
	t, column, source := s.Theme, 0, ""
	for _, entry := range w.preview.Entries {
		column = min(max(column, term.Width(term.OneLine(start(entry.Name)))), s.Width/2)
	}
	for _, entry := range w.preview.Entries {
		if entry.Source != source {
			source = entry.Source
			lines = append(lines, theme.Bold(term.OneLine(w.short(source))))
		}
		name := term.Fit(term.OneLine(start(entry.Name)), column) + "  "
		switch entry.Fate {
		case setup.Added:
			lines = append(lines, t.Fg(theme.Success, "  + ")+name+t.Fg(theme.Dim, term.OneLine(start(entry.Address))))
		case setup.Kept:
			lines = append(lines, t.Fg(theme.Dim, "  = "+name+"kept as it is in .mcp.json"))
		default:
			lines = append(lines, signed(s, theme.Dim, "  - "+name, "skipped: "+entry.Reason, 3)...)
		}
		for _, warning := range entry.Warnings {
			lines = append(lines, signed(s, theme.Warning, "    ⚠ ", warning, s.Height)...)
		}
		for _, note := range entry.Notes {
			lines = append(lines, signed(s, theme.Muted, "    · ", note, s.Height)...)
		}
	}
	return lines
}
