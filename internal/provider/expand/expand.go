// Package expand resolves the values that a settings file keeps out of itself: $NAME, ${NAME} and !command.
package expand

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// IsCommand reports whether Value would run text.
func IsCommand(text string) bool { return strings.HasPrefix(text, "!") }

// Literal returns the text whose Value is value.
func Literal(value string) string {
	text := strings.ReplaceAll(value, "$", "$$")
	if IsCommand(text) {
		return "$" + text
	}
	return text
}

// Value returns what a !command prints, trimmed, or else text with its variables replaced.
// Errors never repeat text, which may hold a secret.
func Value(ctx context.Context, env environ.Env, dir, text string) (string, error) {
	if !IsCommand(text) {
		return Variables(env, text)
	}
	output, err := shell.Output(ctx, env, dir, text[1:])
	if err == nil && output == "" {
		return "", errors.New("the command printed nothing")
	}
	return output, err
}

// Variables replaces $NAME and ${NAME}, and reads $$ as $ and $! as !. Any other $ stands for itself.
// A variable that is unset or empty is an error.
func Variables(env environ.Env, text string) (string, error) {
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		result.WriteString(before)
		if !found {
			return result.String(), nil
		}
		name, value, rest := reference(after)
		if name != "" {
			value = env.Get(name)
			if value == "" {
				return "", fmt.Errorf("the variable %s is not set", name)
			}
		}
		result.WriteString(value)
		text = rest
	}
}

// Names returns the variables that Variables would replace.
func Names(text string) (names []string) {
	for {
		_, after, found := strings.Cut(text, "$")
		if !found {
			return names
		}
		name, _, rest := reference(after)
		text = rest
		if name != "" {
			names = append(names, name)
		}
	}
}

// reference reads what follows a $: either the name of a variable or literal text.
func reference(text string) (name, literal, rest string) {
	switch {
	case strings.HasPrefix(text, "$"), strings.HasPrefix(text, "!"):
		return "", text[:1], text[1:]
	case strings.HasPrefix(text, "{"):
		inner, rest, closed := strings.Cut(text[1:], "}")
		if !closed {
			return "", "$", text
		}
		if inner == "" || leadingName(inner) != inner {
			return "", "${" + inner + "}", rest
		}
		return inner, "", rest
	}
	name = leadingName(text)
	return name, "$", text[len(name):]
}

func leadingName(text string) string {
	for i, c := range text {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (i == 0 || c < '0' || c > '9') {
			return text[:i]
		}
	}
	return text
}
