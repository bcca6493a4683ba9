package form

import (
	"cmp"
	"strconv"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// drawTabs drops tabs from the left until the current one is in sight.
func (f *form) drawTabs(s term.Screen) string {
	const maxLabel = 20
	t, tabs := s.Theme, make([]string, f.tabs())
	for i := range tabs {
		sign, label := "", "Review"
		if i < len(f.fields) {
			sign, label = t.Fg(theme.Dim, "○ "), cmp.Or(term.OneLine(f.Questions[i].Label), strconv.Itoa(i+1))
			if f.given[i] != nil {
				sign = t.Fg(theme.Success, "✓ ")
			}
		}
		label = term.Truncate(label, maxLabel)
		if i == f.at {
			tabs[i] = sign + theme.Bold(theme.Underline(t.Fg(theme.Accent, label)))
		} else {
			tabs[i] = sign + t.Fg(theme.Muted, label)
		}
	}
	first := 0
	for first < f.at && term.Width(strings.Join(tabs[first:f.at+1], "   ")) >= s.Width {
		first++
	}
	return term.Truncate(strings.Join(tabs[first:], "   "), s.Width)
}

func (f *form) drawReview(s term.Screen) (lines []string, _ int) {
	for i, question := range f.Questions {
		lines = append(lines, term.Paragraph(s, theme.Muted, question.Title)...)
		role, text := theme.Warning, "Not answered yet"
		if f.given[i] != nil {
			role, text = theme.Text, cmp.Or(recount(question, *f.given[i]), "Nothing")
		}
		lines = append(lines, term.Indent("  ", term.Paragraph(s.Narrower(2), role, text))...)
	}
	return lines, 0
}

func recount(question protocol.Question, answer protocol.Answer) string {
	switch question.Kind {
	case protocol.Secret:
		return "Hidden"
	case protocol.Confirm:
		return map[bool]string{true: "Yes", false: "No"}[answer.Confirmed]
	case protocol.Select, protocol.MultiSelect:
		lines := make([]string, len(answer.Chosen))
		for i, label := range answer.Chosen {
			lines[i] = strings.TrimSuffix(label+": "+answer.Written[label], ": ")
		}
		return strings.Join(lines, "\n")
	default:
		return answer.Text
	}
}
