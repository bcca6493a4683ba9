// Package doctor checks what the agent needs of a machine and of the user's files, and says how to mend each fault.
package doctor

import (
	"context"
	"strings"
	"sync"

	"archimedes/internal/term"
)

// Grade says how a finding stands.
type Grade int

// What is Lacking only limits some feature.
const (
	Sound Grade = iota
	Lacking
	Faulty
)

// Finding is one thing that was looked at. Fix is set unless it is sound.
type Finding struct {
	Grade     Grade
	Text, Fix string
}

// Check is one subject.
type Check struct {
	Name string
	Run  func(context.Context) []Finding
}

// Report runs the checks side by side, and returns their findings in order.
func Report(ctx context.Context, checks []Check) (text string, faulty bool) {
	const nameWidth = 13
	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { found[i] = check.Run(ctx) })
	}
	running.Wait()

	var out strings.Builder
	below := "\n" + strings.Repeat(" ", nameWidth+2)
	for i, check := range checks {
		for n, finding := range found[i] {
			if n > 0 {
				check.Name = ""
			}
			words := strings.TrimSpace(term.Plain(finding.Text))
			if finding.Fix != "" {
				words += "\nFix: " + term.Plain(finding.Fix)
			}
			mark := [...]string{Sound: "✓ ", Lacking: "! ", Faulty: "✗ "}[finding.Grade]
			out.WriteString(mark + term.Fit(check.Name, nameWidth) + strings.ReplaceAll(words, "\n", below) + "\n")
			faulty = faulty || finding.Grade == Faulty
		}
	}
	return out.String(), faulty
}

// orSound returns the findings or, if there are none, that all is well.
func orSound(findings []Finding, text string) []Finding {
	if findings == nil {
		return []Finding{{Text: text}}
	}
	return findings
}

// Faults makes findings of problems that have one cure. It passes over nil.
func Faults(fix string, problems ...error) (findings []Finding) {
	for _, problem := range problems {
		if problem != nil {
			findings = append(findings, Finding{Faulty, problem.Error(), fix})
		}
	}
	return findings
}
