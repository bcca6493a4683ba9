package permission

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

var (
	// pathLike takes in closing brackets, so that the ".pi" of f(x).pi is no path.
	pathLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.~/@)\]-]*[./][\w./@-]+`) })
	// pathJoint stands between two parts of a path, as in join('.git', 'hooks') and Path('.git') / 'hooks'.
	pathJoint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`['"]\)?\s*[,/+]\s*['"]|\\\\`) })
)

// scripted has a concern for each of git's or the agent's own files that a script on the line names. What the script
// does with one cannot be read.
func (p *places) scripted(c *script.Command) (concerns []concern) {
	code := inlineCode(c)
	if code == "" {
		return nil
	}
	names := pathLike().FindAllString(code+"\n"+pathJoint().ReplaceAllString(code, "/"), -1)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		// Any script that walks a tree has a lone ".git", and most have a "file.name".
		if path.Base(name) == ".git" || name[0] != '.' && !strings.Contains(name, "/") {
			continue
		}
		if found := p.plantedBy(c, script.Word{Text: name, Prefix: name, Known: true}); found != nil {
			found[0].reason = i18n.New("runs a script that may change {path}, which can make code run later",
				p.short(found[0].file))
			concerns = append(concerns, found[0])
		}
	}
	// Joining has also made ".git/config/w" of open('.git/config', 'w').
	all := slices.Clone(concerns)
	return slices.DeleteFunc(concerns, func(c concern) bool {
		return slices.ContainsFunc(all, func(other concern) bool {
			return other.file != c.file && within(other.file, c.file)
		})
	})
}

// inlineCode returns the code that an interpreter gets on the line or on its stdin, with its arguments.
func inlineCode(c *script.Command) string {
	program, args := c.Program, texts(c.Args)
	for program != "" && !isInterpreter(program) && !oneOf(program, "deno bun tsx ts-node lua") {
		program, args = launched(program, args)
	}
	if program == "" {
		return ""
	}
	switch {
	case slices.ContainsFunc(args, func(arg string) bool { return takesCode(program, arg) }):
		return strings.Join(args, "\n")
	case c.Input == nil:
		return ""
	case slices.Contains(args, "-") ||
		!slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }):
		return strings.Join(append(args, c.Input.Text), "\n")
	}
	return ""
}

// takesCode knows the flags that come before code, also in a cluster such as -le, or with the code attached.
func takesCode(program, arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	if oneOf(name, "--eval --print --command eval") {
		return true
	}
	letters := "eE"
	switch strings.TrimRight(program, "0123456789.") {
	case "python", "fish":
		letters = "c"
	case "php":
		letters = "r"
	case "node", "bun":
		letters = "ep"
	}
	cluster, isFlag := strings.CutPrefix(arg, "-")
	return isFlag && !strings.HasPrefix(cluster, "-") && strings.ContainsAny(cluster[:min(len(cluster), 4)], letters)
}
