package expand

import (
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// Exposed reports whether text is a !command that should run now, so that what it prints can be masked. It serves a
// secret.Loader: with no line it picks those that only read files, which any tool may show, and with a line those
// that the line repeats.
func Exposed(text, line string) bool {
	if !IsCommand(text) {
		return false
	}
	read := script.Read(text[1:])
	if line == "" {
		return len(read.Gaps) == 0 && !slices.ContainsFunc(read.Commands, mayPrompt)
	}
	line = strings.ToLower(line)
	return slices.ContainsFunc(read.Commands, func(c *script.Command) bool {
		return c.Program != "" && !isFilter(c.Program) && strings.Contains(line, c.Program) &&
			strings.Contains(line, longestOperand(c))
	})
}

func isFilter(program string) bool {
	const filters = "cat head tail tr cut grep sed awk jq yq base64 echo printf printenv"
	return slices.Contains(strings.Fields(filters), program)
}

func mayPrompt(c *script.Command) bool {
	writes := func(r script.Redirect) bool { return r.Writes && r.Target.Text != "/dev/null" }
	return c.Program != "" && !isFilter(c.Program) || slices.ContainsFunc(c.Redirects, writes)
}

// longestOperand tells "gcloud auth print-access-token" from other uses of gcloud, however the flags are ordered.
func longestOperand(c *script.Command) (longest string) {
	for _, arg := range c.Args {
		word := path.Base(arg.Text)
		if !strings.HasPrefix(arg.Text, "-") && !strings.Contains(word, "$") && len(word) > len(longest) {
			longest = word
		}
	}
	return strings.ToLower(longest)
}
