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
		isKnown := func(c concern) bool {
			return c.file == u.written || c.read == u.written && call.Writes != nil || c.span == u.span && c.command != nil
		}
		if u.command != nil && call.Name == "bash" && where.changesUnknownFiles(u.command) &&
			!slices.ContainsFunc(known, func(c concern) bool { return c.span == u.span }) {
			concerns = append(concerns, concern{
				reason: i18n.New("changes files that are not known until it runs"), span: u.span,
				command: u.command, scope: proposeForEdits(u.command, where),
			})
		}
		if u.written == "" || u.guessed && !exists(u.written) || slices.ContainsFunc(known, isKnown) {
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

// changesUnknownFiles reports whether a command edits files whose names are in a patch, or come as it runs.
func (p *places) changesUnknownFiles(c *script.Command) bool {
	if c.Program == "patch" || c.Program == "git" && firstIs(subcommand(c), "apply") {
		return !hasWord(c, "--dry-run --check --stat --numstat --summary --cached --help --version") ||
			hasWord(c, "--apply")
	}
	files := append(written(c), p.touched(c)...)
	for _, redirect := range c.Redirects {
		if redirect.Writes {
			files = append(files, redirect.Target)
		}
	}
	return slices.ContainsFunc(files, func(file script.Word) bool { return p.of(c.Dir, file) == nil })
}

// proposeForEdits has no scope for a redirect, which a scope of commands does not name.
func proposeForEdits(c *script.Command, where *places) string {
	writes := func(redirect script.Redirect) bool { return redirect.Writes && !isStream(redirect.Target.Text) }
	if c.Program == "" || slices.ContainsFunc(c.Redirects, writes) {
		return ""
	}
	return propose(c, where)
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
