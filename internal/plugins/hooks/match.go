package hooks

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell/script"
)

// matcher picks the tools, or the other subjects of an event, for which a group of hooks runs.
type matcher struct {
	text string
	// With neither of these, it matches all.
	names   []string
	pattern *regexp.Regexp
}

func parseMatcher(text string) (matcher, error) {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_- ,|"
	switch {
	case text == "*":
		return matcher{}, nil
	case strings.Trim(text, plain) == "":
		names := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' })
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
		return matcher{text: text, names: names}, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return matcher{}, fmt.Errorf("its matcher does not compile: %s",
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return matcher{text: text, pattern: pattern}, nil
}

// matches is given all the names of a subject.
func (m matcher) matches(names []string) bool {
	if m.pattern != nil {
		return slices.ContainsFunc(names, m.pattern.MatchString)
	}
	return len(m.names) == 0 ||
		slices.ContainsFunc(names, func(name string) bool { return slices.Contains(m.names, name) })
}

// condition is the "if" of a hook: a tool, as in Bash, with a pattern for its command or its file, as in Bash(git *).
type condition struct {
	text, tool, pattern string
}

// parseCondition returns nil for "".
func parseCondition(text string) (c *condition, err error) {
	if text == "" {
		return c, nil
	}
	tool, rest, hasPattern := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	if tool == "" || hasPattern != closed {
		return nil, fmt.Errorf(`its "if" must be like Bash(git *) or Edit(*.go), not %q`, text)
	}
	return &condition{text, tool, pattern}, nil
}

func (c *condition) String() string {
	if c == nil {
		return ""
	}
	return c.text
}

// holds errs on the side of running the hook.
func (c *condition) holds(call *foreignCall, env environ.Env, workDir string) bool {
	if c == nil {
		return true
	}
	isTool := func(name string) bool {
		return wildcard(c.tool, name) || strings.HasPrefix(name, c.tool+"__") || c.tool == "Edit" && name == "Write"
	}
	switch {
	case !slices.ContainsFunc(call.names, isTool):
		return false
	case c.pattern == "":
		return true
	case call.names[0] == "Bash":
		return c.matchesLine(call.input.text("command"))
	case call.file != "":
		return c.matchesFile(call.file, env, workDir)
	}
	return true
}

func (c *condition) matchesLine(line string) bool {
	pattern := c.pattern
	if start, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = start + " *"
	}
	read := script.Read(line)
	return len(read.Gaps) > 0 || slices.ContainsFunc(read.Commands, func(command *script.Command) bool {
		args, known := "", true
		for _, arg := range command.Args {
			args += " " + arg.Text
			known = known && arg.Known
		}
		return slices.ContainsFunc([]string{command.Name.Text, command.Program}, func(name string) bool {
			return wildcard(pattern, name+args) || pattern == name+args+" *" ||
				!known && strings.HasPrefix(pattern, name+" ")
		})
	})
}

// matchesFile reads a pattern as .gitignore would, with // for the root of the file system.
func (c *condition) matchesFile(file string, env environ.Env, workDir string) bool {
	base, pattern := workDir, strings.TrimPrefix(c.pattern, "./")
	switch {
	case strings.HasPrefix(pattern, "//"):
		base = filepath.VolumeName(file) + string(filepath.Separator)
	case strings.HasPrefix(pattern, "~/"):
		base, pattern = env.Home(), pattern[1:]
	case !strings.Contains(c.pattern, "/"):
		base = filepath.Dir(file)
	}
	relative, err := filepath.Rel(base, file)
	return err == nil && doublestar.MatchUnvalidated(strings.TrimLeft(pattern, "/"), filepath.ToSlash(relative))
}

// wildcard lets * stand for any text.
func wildcard(pattern, text string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*")
	return regexp.MustCompile("(?s)^" + expression + "$").MatchString(text)
}
