package view

import (
	"cmp"
	"fmt"
	"strings"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

// collapsedRuns is how many runs of a call show until it is expanded.
const collapsedRuns = 8

func drawCall(call view.ToolView, screen term.Screen) (lines []string) {
	details, ok := status.CallDetails.Read(call.Result.Details)
	if !ok || len(details.Results) == 0 {
		return nil
	}
	t := screen.Theme
	rows := make([]row, len(details.Results))
	for i, r := range details.Results {
		// The suite in Pi, and Studio, stored an exit code alone.
		byCode := map[int]status.Phase{0: status.Completed, -1: status.Interrupted}
		r.Phase = cmp.Or(r.Phase, byCode[r.ExitCode], status.Failed)
		rows[i].Run = r
		switch {
		case i >= collapsedRuns && !call.Expanded:
		case details.Async:
			rows[i].Phase = status.Queued
			task := t.Fg(theme.Muted, term.OneLine(r.Task))
			lines = append(lines, term.Truncate(rows[i].lead(t)+"  "+task, screen.Width))
		default:
			rows[i].still = true
			lines = append(lines, rows[i].line(t.Fg(theme.Muted, term.OneLine(r.Task)), screen))
			lines = append(lines, term.Indent("  ", body(r, call.Expanded, screen.Narrower(2)))...)
		}
	}
	summary := totals(rows)
	if details.Async {
		summary = "in the background · /fleet"
	}
	if hidden := len(rows) - collapsedRuns; hidden > 0 && !call.Expanded {
		summary = fmt.Sprintf("%d not shown · %s", hidden, summary)
	}
	return append(lines, t.Fg(theme.Dim, term.Truncate(summary, screen.Width)))
}

// body is the last calls of a live run, and the outcome of any other.
func body(r status.Run, expanded bool, s term.Screen) (lines []string) {
	t := s.Theme
	if expanded {
		lines = term.Paragraph(s, theme.Dim, strings.TrimSpace(r.Model+"\n"+r.Task))
	}
	if r.Phase.Live() || expanded {
		for _, call := range r.Calls {
			lines = append(lines, term.Truncate(callLine(call, t), s.Width))
		}
	}
	if _, role := look(r.Phase); r.Error != "" {
		lines = append(lines, term.Paragraph(s, role, r.Error)...)
	}
	if expanded {
		lines = append(lines, markdown.Render(r.Output, s, markdown.Style{})...)
	} else {
		first, _, _ := strings.Cut(strings.TrimSpace(r.Output), "\n")
		drawn := markdown.Render(strings.TrimLeft(first, "# "), s, markdown.Style{Text: theme.ToolOutput})
		lines = append(lines, drawn[:min(len(drawn), 2)]...)
	}
	if expanded && r.Changes != "" {
		lines = append(lines, term.Paragraph(s, theme.Muted, r.Changes)...)
	} else if r.Branch != "" {
		lines = append(lines, t.Fg(theme.Success, term.Truncate("on the branch "+term.OneLine(r.Branch), s.Width)))
	}
	return lines
}
