package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"archimedes/plugin/view"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// drawCall is a heading and the key argument. Progress, or the start of a failure, makes a third line.
func drawCall(call view.ToolView, direct map[string]status.Target, expandKey string, s term.Screen) []string {
	t, inner := s.Theme, s.Narrower(2)
	role, sign, outcome := theme.Success, "●", "done"
	if call.Running {
		role, sign, outcome = theme.Dim, "○", "running"
	} else if call.Failed {
		role, sign, outcome = theme.Error, "✗", "failed"
	}
	target, args := subjectOf(call, direct)
	heading := t.Fg(role, sign) + " " + theme.Bold(t.Fg(theme.SyntaxType, status.ID)) + " " + t.Fg(theme.SyntaxNumber,
		term.OneLine(start(target)))

	body := argumentLines(args, role, call.Expanded, inner.Narrower(2))
	if len(body) == 0 {
		body = []string{t.Fg(role, outcome)}
	}
	if hint := t.Fg(theme.Dim, " ("+expandKey+")"); expandKey != "" && !call.Expanded {
		body[0] = term.Truncate(body[0], inner.Width-2-term.Width(hint)) + hint
	}
	body = append([]string{t.Fg(theme.Dim, "→ ") + body[0]}, term.Indent("  ", body[1:])...)

	text, textRole := strings.TrimSpace(call.Result.Content.Text()), theme.ToolOutput
	if call.Failed {
		textRole = theme.Error
	}
	switch {
	case text == "":
	case call.Expanded:
		body = append(body, term.Paragraph(inner, textRole, text)...)
	case call.Running:
		body = append(body, t.Fg(theme.Dim, term.OneLine(start(text[strings.LastIndexByte(text, '\n')+1:]))))
	case call.Failed:
		first, _, _ := strings.Cut(text, "\n")
		body = append(body, t.Fg(textRole, term.OneLine(start(first))))
	}
	lines := append([]string{heading}, term.Indent("  ", body)...)
	for i, line := range lines {
		lines[i] = term.Truncate(line, s.Width)
	}
	return lines
}

// subjectOf returns a server's tool with its arguments, or else what the gateway is asked to do, with its own.
func subjectOf(call view.ToolView, direct map[string]status.Target) (target string, args jsonx.Value) {
	var reached status.Target
	_ = jsonx.Unmarshal(call.Result.Details, &reached) // a call may have none
	name := func(otherwise status.Target) string {
		if reached.Tool != "" {
			otherwise = reached
		}
		return joined("/", otherwise.Server, otherwise.Tool)
	}
	if call.Name != status.ID {
		return name(cmp.Or(direct[call.Name], status.Target{Tool: call.Name})), call.Args
	}
	var asked map[string]jsonx.Value
	if jsonx.Unmarshal(call.Args, &asked) != nil {
		return "", nil // they are still arriving
	}
	text := func(key string) (value string) {
		_ = jsonx.Unmarshal(asked[key], &value) // what is no string counts as absent
		return value
	}
	if tool := text("tool"); tool != "" {
		return name(cmp.Or(direct[tool], status.Target{Server: text("server"), Tool: tool})), passedOn(asked)
	}
	for _, use := range []struct{ key, verb, noun string }{
		{"read", "read", "uri"},
		{"connect", "connect", "server"},
		{"describe", "describe", "tool"},
		{"search", "search", "query"},
		{"resources", "resources", "server"},
		{"server", "list", "server"},
	} {
		if value := text(use.key); value != "" {
			if use.noun != "server" {
				use.verb = joined(" ", use.verb, text("server"))
			}
			return use.verb, jsonx.MustMarshal(map[string]string{use.noun: value})
		}
	}
	return "status", nil
}

// passedOn finds a tool's arguments wherever the gateway takes them: in an object, in a string, or beside its name.
func passedOn(asked map[string]jsonx.Value) jsonx.Value {
	for _, key := range []string{"args", "arguments"} {
		var spelled string
		if args := asked[key]; jsonx.Unmarshal(args, &spelled) == nil {
			return jsonx.Value(spelled)
		} else if args != nil {
			return args
		}
	}
	beside := maps.Clone(asked)
	delete(beside, "tool")
	delete(beside, "server")
	return jsonx.MustMarshal(beside)
}

// rank is lowest for the key argument: one with a usual name for a subject, or else any text, or else any value.
func rank(argument jsonx.Member) int {
	switch kind := argument.Value.Kind(); {
	case kind == jsontext.KindNull || string(argument.Value) == `""`:
		return 3
	case slices.Contains([]string{"query", "sql", "table", "path", "url", "uri", "command", "name", "title"},
		strings.ToLower(argument.Name)):
		return 0
	case kind == jsontext.KindString:
		return 1
	}
	return 2
}

// argumentLines has the key argument on one line, or else all of them in full, that one first.
func argumentLines(args jsonx.Value, role theme.Role, all bool, s term.Screen) (lines []string) {
	t := s.Theme
	members, ok := jsonx.Members(args)
	if !ok && all {
		return term.Paragraph(s, role, string(args))
	}
	slices.SortStableFunc(members, func(a, b jsonx.Member) int { return rank(a) - rank(b) })
	for _, member := range members {
		var value string
		if member.Value.Kind() != jsontext.KindString || jsonx.Unmarshal(member.Value, &value) != nil {
			value = string(member.Value)
		}
		key := t.Fg(role, term.Truncate(term.OneLine(start(member.Name)), s.Width/2)) + t.Fg(theme.Dim, ": ")
		if !all {
			return []string{key + t.Fg(theme.ToolOutput, term.OneLine(start(value)))}
		}
		for _, line := range term.Paragraph(s.Narrower(term.Width(key)), theme.ToolOutput, value) {
			lines = append(lines, key+line)
			key = term.Spaces(term.Width(key))
		}
		role = theme.Dim
	}
	return lines
}
