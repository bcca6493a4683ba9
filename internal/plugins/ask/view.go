package ask

import (
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

func startView(terminal view.Terminal) {
	for _, name := range []string{toolName, studioName} {
		terminal.SetToolTitle(name, toolName)
		terminal.RenderTool(name, drawCall)
	}
}

// studioDetails are those of a call that Studio's questionnaire stored.
type studioDetails struct {
	Questions []struct {
		ID     string `json:"id"`
		Prompt string `json:"prompt"`
	} `json:"questions"`
	Answers []struct {
		ID    string `json:"id"`
		Label string `json:"label"`
	} `json:"answers"`
}

func resultsOf(raw jsonx.Value) []Result {
	var ours Details
	var studio studioDetails
	if jsonx.Unmarshal(raw, &ours) != nil || ours.Results != nil || jsonx.Unmarshal(raw, &studio) != nil {
		return ours.Results
	}
	results := make([]Result, len(studio.Questions))
	for i, q := range studio.Questions {
		results[i].Question = q.Prompt
		for _, answer := range studio.Answers {
			if answer.ID == q.ID {
				results[i].Selected = append(results[i].Selected, answer.Label)
			}
		}
	}
	return results
}

func drawCall(call view.ToolView, screen term.Screen) (lines []string) {
	t, inner := screen.Theme, screen.Narrower(2)
	for _, r := range resultsOf(call.Result.Details) {
		lines = append(lines, term.Paragraph(screen, theme.ToolOutput, r.Question)...)
		answers := slices.DeleteFunc(append(r.Selected, r.Custom), func(answer string) bool { return answer == "" })
		for _, answer := range answers {
			drawn := term.Paragraph(inner, theme.Text, answer)
			lines = append(append(lines, t.Fg(theme.Accent, "› ")+drawn[0]), term.Indent("  ", drawn[1:])...)
		}
		if len(answers) == 0 {
			lines = append(lines, t.Fg(theme.Dim, "› Nothing chosen"))
		}
	}
	return lines
}
