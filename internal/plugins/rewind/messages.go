package rewind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/term"
	"archimedes/protocol"
)

const (
	// How many files are named to the model, and in a report.
	maxTold, maxReported = 50, 10
	// maxNameColumn keeps one long path from pushing every row's counts off a narrow screen.
	maxNameColumn = 32
)

// Outcome is what came of putting files back.
type Outcome struct {
	Restored  []string   `json:"restored"`
	Left      []LeftFile `json:"left"`
	Cancelled bool       `json:"cancelled,omitzero"`
}

// LeftFile is one that was not put back.
type LeftFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (o *Outcome) leave(name string, reason error) {
	o.Left = append(o.Left, LeftFile{name, reason.Error()})
}

func (p *project) report(verb string, result Outcome, way direction) {
	if len(result.Restored) > 0 {
		p.host.Notify(protocol.SeverityInfo, verb+" "+nameOrCount(result.Restored)+". "+wayBack(way)+".")
	} else if len(result.Left) == 0 {
		p.host.Notify(protocol.SeverityInfo, "The files are like that already.")
	}
	var lines []string
	for _, file := range result.Left {
		lines = append(lines, "Left "+escapeName(file.Path)+" alone: "+file.Reason+".")
	}
	if len(lines) > 0 {
		p.host.Notify(protocol.SeverityWarning, strings.Join(firstOf(lines, maxReported), "\n"))
	}
}

func wayBack(way direction) string {
	if way == undoing {
		return "/rewind-redo takes that back"
	}
	return "/rewind-undo takes that back"
}

// ask returns the label of the option that was chosen.
func (p *project) ask(ctx context.Context, title string, question protocol.Question) (string, error) {
	answers, err := p.host.Ask(ctx, protocol.Form{Title: title, Questions: []protocol.Question{question}})
	if err != nil {
		return "", err
	}
	return answers[0].Chosen[0], nil
}

func moveQuestion(steps []step, uncovered []string) protocol.Question {
	var plain, conflicting int
	for _, s := range steps {
		if s.conflict != "" {
			conflicting++
		} else if s.refusal == nil {
			plain++
		}
	}
	options := []protocol.Option{{Label: messageOnly, Description: "Leaves the files"}}
	if plain > 0 {
		options = append(options, protocol.Option{Label: withCode, Description: "Restores " + changes.Files(plain)})
	}
	if conflicting > 0 {
		options = append(options, protocol.Option{
			Label: withAllTheCode, Description: "Restores " + changes.Files(plain+conflicting),
		})
	}
	return protocol.Question{
		Kind: protocol.Select, Title: "Take the files to that point too?",
		Code: describeSteps(steps), Detail: strings.Join(uncovered, " "), Options: options,
	}
}

func conflictQuestion(conflicting []step, all int, way direction) protocol.Question {
	title := "Overwrite changes that were made since?"
	if slices.ContainsFunc(conflicting, func(s step) bool { return s.conflict != editedSince }) {
		title = "Overwrite what may not be the agent's work?"
	}
	leave := protocol.Option{Label: "Leave alone"}
	if others := all - len(conflicting); others > 0 {
		leave.Description = "Puts back only the other " + strings.TrimPrefix(changes.Files(others), "1 ")
	}
	return protocol.Question{
		Kind: protocol.Select, Title: title, Code: describeSteps(conflicting),
		Options: []protocol.Option{leave, {Label: withOverwrite, Description: wayBack(way)}},
	}
}

// describeSteps has a line for each step, with those that need attention first.
func describeSteps(steps []step) (spans []protocol.Span) {
	var troubled, plain []protocol.Span
	column := nameColumn(steps, func(s step) string { return s.Path })
	for _, s := range steps {
		verb := map[changes.Status]string{
			changes.Created: "create", changes.Modified: "change", changes.Deleted: "delete",
		}[s.difference.Status]
		switch row := "\n" + verb + "  " + describeFile(s.Path, column, s.difference); {
		case s.refusal != nil:
			troubled = append(troubled, protocol.Span{Text: "\nleave   " + nameCell(s.Path, column)},
				protocol.Span{Text: s.refusal.Error(), Marked: true})
		case s.conflict != "":
			troubled = append(troubled, protocol.Span{Text: row + "  "},
				protocol.Span{Text: string(s.conflict), Marked: true})
		default:
			plain = append(plain, protocol.Span{Text: row})
		}
	}
	spans = slices.Concat(troubled, plain)
	spans[0].Text = spans[0].Text[1:]
	return spans
}

func describeList(state changes.State) string {
	if len(state.Files) == 0 {
		return state.Empty()
	}
	lines := []string{strings.TrimSpace(changes.Files(len(state.Files)) + " changed " + state.Total().Counts())}
	column := nameColumn(state.Files, func(file changes.File) string { return file.Path })
	for _, file := range state.Files {
		line := fmt.Sprintf("%3d  %-8s  %s", file.ID, file.Status, describeFile(file.Path, column, file.Difference))
		if file.Conflict {
			line += "  " + file.Caution
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, changes.Unrecorded(state.Gaps)...), "\n")
}

func describeFile(name string, column int, difference changes.Difference) string {
	return strings.TrimRight(nameCell(name, column)+strings.TrimSpace(difference.Counts()+" "+difference.Note), " ")
}

func nameCell(name string, column int) string {
	name = escapeName(name)
	return name + term.Spaces(column-term.Width(name)) + "  "
}

func nameColumn[T any](rows []T, name func(T) string) (column int) {
	for _, row := range rows {
		column = max(column, term.Width(escapeName(name(row))))
	}
	return min(column, maxNameColumn)
}

// escapeName keeps a name on its line.
func escapeName(name string) string { return strings.ReplaceAll(term.Spelled(name), "\n", `\n`) }

func nameOrCount(names []string) string {
	if len(names) == 1 {
		return escapeName(names[0])
	}
	return changes.Files(len(names))
}

func firstOf(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("And %d more.", len(lines)-most))
}
