package permission

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// parseScopes reads scopes as a shell would, so quotes and semicolons mean what a person expects. It refuses what
// would match something other than it seems to.
func parseScopes(text string) ([]scope, error) {
	scopes, advice := readScopes(text)
	if advice != "" {
		return nil, fmt.Errorf("%q is no scope. %s", text, advice)
	}
	return scopes, nil
}

// readScopes returns the scopes, or else how to write them.
func readScopes(text string) (scopes []scope, advice string) {
	const examples = "One is like git push *, > ~/notes/*, < .env or tool github/*"
	read := script.Read(text)
	if slices.ContainsFunc(read.Gaps, func(gap script.Gap) bool { return gap.Kind == script.BadSyntax }) {
		return nil, examples
	}
	rest := []byte(text)
	take := func(span script.Span) string {
		copy(rest[span.Start:span.End], strings.Repeat(" ", span.End-span.Start))
		return text[span.Start:span.End]
	}
	for _, c := range read.Commands {
		switch name := c.Name.Text; {
		case len(c.Under) > 0:
		case name != "" && len(c.Redirects) > 0:
			return nil, "Put a path with blanks in quotes, and separate scopes with ;"
		case name == "":
			for _, redirect := range c.Redirects {
				files, advice := fileScope(take(redirect.Span), redirect)
				if advice != "" {
					return nil, advice
				}
				scopes = append(scopes, files)
			}
		case strings.EqualFold(name, "tool") && len(c.Args) > 0:
			take(c.Span)
			for _, arg := range c.Args {
				scopes = append(scopes, scope{text: "tool " + text[arg.Span.Start:arg.Span.End], tool: arg.Text})
			}
		case strings.HasPrefix(name, "mcp__"):
			scopes = append(scopes, scope{text: take(c.Span), tool: name})
		case len(c.Args) == 0 && looksLikeData(name):
			return nil, fmt.Sprintf("Write < %[1]s for reading it, or > %[1]s for changing it", take(c.Span))
		case c.Program == "":
			return nil, examples
		default:
			scopes = append(scopes, scope{text: take(c.Span), command: c})
		}
	}
	if len(scopes) == 0 {
		return nil, examples
	}
	for line := range strings.Lines(string(rest)) {
		if code, _, _ := strings.Cut(line, "#"); strings.Trim(code, "; \t\r\n") != "" {
			return nil, "A scope is one command with its arguments, and has no |, && or variable. Separate scopes with ;"
		}
	}
	return scopes, ""
}

func fileScope(written string, redirect script.Redirect) (_ scope, advice string) {
	target := redirect.Target
	if below, inHome := strings.CutPrefix(target.Text, "${HOME}"); inHome && (below == "" || below[0] == '/') {
		target.Text = "~" + below
	}
	// The shell drops a backslash, whether it escapes a blank or stands between folders.
	escapes := strings.NewReplacer(`\ `, "", `\(`, "", `\)`, "", `\'`, "").Replace(written)
	switch {
	case target.Text == "":
		return scope{}, "Name a path"
	case !target.Known && strings.Contains(target.Text, "${"):
		return scope{}, "A path can start with ~ or $HOME, and has no other variable"
	case strings.Contains(escapes, `\`) && !strings.Contains(target.Text, `\`):
		return scope{}, `Write a path with /, and put what \ escapes in quotes`
	case redirect.Writes:
		return scope{text: written, files: target}, ""
	}
	return scope{text: written, reads: target.Text}, ""
}

// looksLikeData reports whether a word that stands alone is meant as a path, and not as a program.
func looksLikeData(word string) bool {
	dir, base := path.Split(word)
	return dir != "" && (base == "" || strings.Contains(base, "*")) || len(base) > 1 && base[0] == '.' ||
		strings.HasPrefix(dir, "~/.") && !strings.Contains(dir, "/bin/") ||
		oneOf(path.Ext(base), ".env .json .key .lock .md .pem .toml .txt .yaml .yml")
}
