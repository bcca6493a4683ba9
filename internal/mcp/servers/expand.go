package servers

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// opening is ${NAME}, with the env: of Cursor and VS Code, or the start of Claude Code's ${NAME:-default}.
var opening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)(\}|:-)`)
})

var loneVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$([A-Z_][A-Z0-9_]*)$`) })

// Expand returns what a !command prints, or else text with its variables replaced. Errors never repeat text.
func Expand(ctx context.Context, env environ.Env, workDir, text string) (string, error) {
	if script, ok := strings.CutPrefix(text, "!"); ok {
		return shell.Output(ctx, env, workDir, script)
	}
	expanded, _, err := Substitute(env, workDir, text)
	return expanded, err
}

// Substitute replaces a leading ~/, ${userHome}, ${workspaceFolder} and variables, and also returns the values of the
// latter, which may be secrets. Any other $ stands for itself, as it does in a password.
func Substitute(env environ.Env, workDir, text string) (expanded string, values []string, err error) {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "${userHome}/" + rest
	}
	s := substitution{env: env, folders: map[string]string{"userHome": env.Home(), "workspaceFolder": workDir}}
	expanded = s.replace(loneVariable().ReplaceAllString(text, "$${$1}"))
	return expanded, s.values, s.err
}

type substitution struct {
	env     environ.Env
	folders map[string]string
	values  []string
	err     error
}

// replace does not read again what it has put in.
func (s *substitution) replace(text string) string {
	var out strings.Builder
	for {
		at := opening().FindStringSubmatchIndex(text)
		if at == nil {
			return out.String() + text
		}
		before, name, rest := text[:at[0]], text[at[2]:at[3]], text[at[1]:]
		fallback, hasFallback := "", text[at[4]] == ':'
		if hasFallback {
			end := closingBrace(rest)
			if end < 0 {
				return out.String() + text
			}
			fallback, rest = rest[:end], rest[end+1:]
		}
		value, set := s.lookUp(name)
		if value == "" && hasFallback {
			value = s.replace(fallback)
		} else if !set {
			s.err = cmp.Or(s.err, fmt.Errorf("the environment variable %s is not set", name))
		}
		out.WriteString(before + value)
		text = rest
	}
}

func (s *substitution) lookUp(name string) (value string, set bool) {
	if folder, ok := s.folders[name]; ok {
		return folder, true
	}
	value, set = s.env.Lookup(name)
	if value != "" {
		s.values = append(s.values, value)
	}
	return value, set
}

// closingBrace finds the brace that closes one which was opened before the text, or returns -1.
func closingBrace(text string) int {
	open := 1
	for at, r := range text {
		switch r {
		case '{':
			open++
		case '}':
			open--
		}
		if open == 0 {
			return at
		}
	}
	return -1
}
