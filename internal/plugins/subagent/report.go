package subagent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
)

// Everything in this file that takes a run needs the registry's mu.

// maxReport is the bytes of output that one report shares among its runs.
const maxReport = 200 << 10

// outcomes tells a model how runs stand, and takes those that have ended for reported.
func outcomes(runs []*run) string {
	parts := make([]string, len(runs))
	for i, r := range runs {
		r.reported, r.directionsTold = r.driver == nil, len(r.directions)
		output := clip(r.Output, max(maxReport/len(runs), 1<<10))
		if output != r.Output {
			output += fmt.Sprintf("\n(%s result %d has the rest.)", controlName, r.Number)
		}
		if r.Phase != status.Completed && output != "" {
			output = "Its last words:\n" + output
		} else if r.Phase == status.Completed {
			output = cmp.Or(output, "(It said nothing.)")
		}
		var lines []string
		for _, line := range slices.Concat([]string{heading(r)}, r.notes, r.directions,
			[]string{r.Error, output, r.Changes}) {
			if line != "" {
				lines = append(lines, line)
			}
		}
		parts[i] = strings.Join(lines, "\n")
	}
	return strings.Join(parts, "\n\n")
}

func heading(r *run) string {
	took := time.Duration(r.Summary.DurationMs) * time.Millisecond
	if r.Phase == status.Running {
		took += time.Since(time.UnixMilli(r.Since))
	}
	figures := fmt.Sprintf("%d tool calls, %s, $%.2f", r.Summary.ToolCount, took.Round(time.Second), r.Usage.Cost)
	if r.Worker != "" {
		figures += ", on " + r.Worker
	}
	return fmt.Sprintf("[%s, run %s: %s; %s]", r.Name(), r.ID, r.Phase, figures)
}

func listing(runs []*run) string {
	const most = 100
	if len(runs) == 0 {
		return "No subagent has been started."
	}
	lines := []string{"The subagents are:"}
	if len(runs) > most {
		lines[0] = fmt.Sprintf("The last %d subagents are:", most)
		runs = runs[len(runs)-most:]
	}
	for _, r := range runs {
		line := heading(r) + " " + clip(firstLine(r.Task), 80)
		if r.parent != nil {
			line += fmt.Sprintf(" (started by #%d)", r.Parent)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// clip cuts a text to about so many bytes, and marks the cut.
func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
