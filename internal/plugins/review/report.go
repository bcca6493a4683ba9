package review

import (
	"fmt"
	"strings"
)

// Report is the outcome of a review. With no Files there was nothing to review, and no model was asked.
type Report struct {
	Target   string    `json:"target"`
	Files    int       `json:"files"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Finding is a fault at a line, from 1, of the version that was reviewed. Severity is high, medium or low.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Title    string `json:"title"`
	Detail   string `json:"detail"`
}

// String is Markdown that also reads well as it is.
func (r Report) String() string {
	if r.Files == 0 {
		return "There is nothing to review in " + r.Target + "."
	}
	count := fmt.Sprintf("%d findings", len(r.Findings))
	switch len(r.Findings) {
	case 0:
		count = "no findings"
	case 1:
		count = "1 finding"
	}
	paragraphs := []string{"## Review of " + r.Target + ": " + count}
	if r.Summary != "" {
		paragraphs = append(paragraphs, r.Summary)
	}
	for i, f := range r.Findings {
		number := fmt.Sprintf("%d. ", i+1)
		title := strings.Join(strings.Fields(f.Title), " ")
		text := fmt.Sprintf("%s`%s:%d` (%s) **%s**\n", number, f.File, f.Line, f.Severity, title)
		text += strings.TrimSpace(f.Detail)
		indented := strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+strings.Repeat(" ", len(number)))
		paragraphs = append(paragraphs, indented)
	}
	return strings.Join(paragraphs, "\n\n")
}
