package rewind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/term"
	"archimedes/protocol"
)

const (
	// How many files are named to the model, and in a report.
	maxTold, maxReported = 50, 10
	// maxNameColumn keeps one long path from pushing every row's counts off a narrow screen.
	maxNameColumn = 32
)

func (p *project) report(verb string, result changes.Outcome, way direction) {
	if len(result.Restored) > 0 {
		p.host.Notify(protocol.SeverityInfo, verb+" "+nameOrCount(result.Restored)+". "+wayBack(way)+".")
	} else if len(result.Left) == 0 {
		p.host.Notify(protocol.SeverityInfo, "The files are like that already.")
	}
	var lines []string
	for _, file := range result.Left {
		lines = append(lines, "Left "+escapeName(file.Path)+" alone: "+file.Reason+".")
	}
	severity := protocol.SeverityWarning
	if !p.host.Info().Attended { // nobody chose that
		severity = protocol.SeverityError
	}
	if len(lines) > 0 {
		p.host.Notify(severity, strings.Join(firstOf(lines, maxReported), "\n"))
	}
}

func wayBack(way direction) i18n.ID {
	if way == undoing {
		return "/rewind-redo takes that back"
	}
	return "/rewind-undo takes that back"
}

// ask returns the label of the option that was chosen.
func (p *project) ask(ctx context.Context, form protocol.Form) (string, error) {
	answers, err := p.host.Ask(ctx, form)
	if err != nil {
		return "", err
	}
	return answers[0].Chosen[0], nil
}

func moveForm(steps []step, uncovered i18n.Message) protocol.Form {
	var plain, conflicting int
	for _, s := range steps {
		if s.conflict != "" {
			conflicting++
		} else if s.refusal == nil {
			plain++
		}
	}
	form := protocol.Form{Title: "Rewind", Messages: []i18n.Message{uncovered}}
	options := []protocol.Option{{Label: messageOnly, Description: "Leaves the files"}}
	offer := func(label i18n.ID, files int) {
		restores := i18n.New("Restores {files}", changes.Files(files))
		options = append(options, protocol.Option{Label: label, Description: restores.Text})
		form.Messages = append(form.Messages, restores)
	}
	if plain > 0 {
		offer(withCode, plain)
	}
	if conflicting > 0 {
		offer(withAllTheCode, plain+conflicting)
	}
	form.Questions = []protocol.Question{{
		Kind: protocol.Select, Title: "Take the files to that point too?",
		Code: describeSteps(steps), Detail: uncovered.Text, Options: options,
	}}
	return form
}

func conflictForm(title i18n.ID, conflicting []step, all int, way direction) protocol.Form {
	question := i18n.ID("Overwrite changes that were made since?")
	if slices.ContainsFunc(conflicting, func(s step) bool { return s.conflict != editedSince }) {
		question = "Overwrite what may not be the agent's work?"
	}
	var rest i18n.Message
	switch others := all - len(conflicting); {
	case others == 1:
		rest = i18n.New("Puts back only the other file")
	case others > 1:
		rest = i18n.New("Puts back only the other {n} files", others)
	}
	return protocol.Form{Title: title, Messages: []i18n.Message{rest}, Questions: []protocol.Question{{
		Kind: protocol.Select, Title: question, Code: describeSteps(conflicting),
		Options: []protocol.Option{
			{Label: "Leave alone", Description: rest.Text}, {Label: withOverwrite, Description: wayBack(way)},
		},
	}}}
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
	lines := []string{strings.TrimSpace(changes.Files(len(state.Files)).Text + " changed " + state.Total().Counts())}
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
	return changes.Files(len(names)).Text
}

func firstOf(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("And %d more.", len(lines)-most))
}
