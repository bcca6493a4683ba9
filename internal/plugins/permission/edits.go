package permission

import (
	"slices"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
	"archimedes/protocol"
	"archimedes/tool"
)

// edited has what the mode Edits asks about, beyond the concerns that there are already: each file that a tool says it
// writes, and each in the project that a command visibly does.
func edited(call tool.Call, uses []use, known []concern, where *places) (concerns []concern) {
	for _, u := range uses {
		isKnown := func(c concern) bool { return c.file == u.written || c.span == u.span && c.command != nil }
		if u.written == "" || slices.ContainsFunc(known, isKnown) {
			continue
		}
		if call.Writes != nil || call.Name == "bash" && within(where.project, u.written) {
			name := where.short(u.written)
			concerns = append(concerns, concern{
				reason: i18n.New("changes {path}", name), span: u.span, file: u.written,
				scope: "> " + script.Quote(name),
			})
		}
	}
	return concerns
}

// diffSpans marks the lines of a diff by their signs.
func diffSpans(diff string) (spans []protocol.Span) {
	for line := range strings.Lines(diff) {
		span := protocol.Span{Text: line, Added: line[0] == '+', Removed: line[0] == '-'}
		if last := len(spans) - 1; last >= 0 && spans[last].Added == span.Added && spans[last].Removed == span.Removed {
			spans[last].Text += line
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}
