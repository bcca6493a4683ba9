package servers

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/environ"
	"archimedes/internal/shell"
)

// placeholder is ${NAME}, with the env: of Cursor and VS Code and the :-default of Claude Code, or a lone $NAME.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}|^\$([A-Z_][A-Z0-9_]*)$`)
})

// Expand returns what a !command prints, or else text with its variables replaced. Any other $ stands for itself,
// as it does in a password. Errors never repeat text.
func Expand(ctx context.Context, env environ.Env, workDir, text string) (_ string, err error) {
	if script, ok := strings.CutPrefix(text, "!"); ok {
		return shell.Output(ctx, env, workDir, script)
	}
	expanded := placeholder().ReplaceAllStringFunc(ExpandFolders(env, workDir, text), func(found string) string {
		parts := placeholder().FindStringSubmatch(found)
		name := parts[1] + parts[3]
		value, set := env.Lookup(name)
		if value == "" && parts[2] != "" {
			return parts[2][len(":-"):]
		}
		if !set {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return expanded, err
}

// Variables returns the values of the variables in a text.
func Variables(env environ.Env, text string) (values []string) {
	for _, parts := range placeholder().FindAllStringSubmatch(text, -1) {
		values = append(values, env.Get(parts[1]+parts[3]))
	}
	return values
}

// ExpandFolders replaces a leading ~/, ${userHome} and ${workspaceFolder}. That is all that a command line gets,
// because other users can read it.
func ExpandFolders(env environ.Env, workDir, text string) string {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "${userHome}/" + rest
	}
	return strings.NewReplacer("${userHome}", env.Home(), "${workspaceFolder}", workDir).Replace(text)
}
