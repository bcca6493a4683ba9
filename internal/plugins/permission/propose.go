package permission

import (
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// propose returns a scope for a command and its like: the same subcommand and flags, and for one that deletes, the
// same directories. It is "" where that would be a grant of anything.
func propose(c *script.Command, where *places) string {
	named := 0
	switch operands := subcommand(c); {
	case isInterpreter(c.Program) || script.IsShell(c.Program) || oneOf(c.Program, "eval su cmd powershell pwsh"):
		return ""
	case len(operands) > 0:
		named = len(c.Args) - len(operands) + 1
	case isElevator(c.Program):
		return ""
	case danger(c) == "" && written(c) == nil:
		named = leadingVerbs(c, where)
	}
	if slices.ContainsFunc(c.Args[:named], func(arg script.Word) bool { return !arg.Known }) {
		return ""
	}
	// Of a tool that does many things, the scope names as much as it takes to tell the dangerous one.
	if reason := danger(c); reason != "" && (named > 0 || irreversible(c) != "") {
		for named < len(c.Args) && danger(outline(c, named)) != reason && isPlain(c.Args[named]) {
			named++
		}
	}
	words := []string{script.Quote(c.Program)}
	for _, arg := range outline(c, named).Args {
		words = append(words, script.Quote(arg.Text))
	}
	if !isRemover(c.Program) {
		return strings.Join(append(words, "*"), " ")
	}
	for _, operand := range script.ReadFlags(c.Args, "").Operands {
		paths := where.of(c.Dir, operand)
		if !operand.Known || len(paths) != 1 || within(paths[0], where.project) || within(paths[0], where.home) {
			return ""
		}
		word := script.Quote(where.short(paths[0]))
		if word == "*" { // in a scope, that is any path at all
			return ""
		}
		if !operand.Pattern {
			word += "/*"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// outline is a command with its first arguments, and only the flags of the rest.
func outline(c *script.Command, named int) *script.Command {
	short := &script.Command{Program: c.Program, Args: slices.Clone(c.Args[:named])}
	for _, arg := range c.Args[named:] {
		if arg.Known && strings.HasPrefix(arg.Text, "-") && strings.Trim(arg.Text, "-") != "" {
			short.Args = append(short.Args, arg)
		}
	}
	return short
}

// isPlain reports whether an argument is a flag or a name, and no code, address or pattern.
func isPlain(arg script.Word) bool {
	return arg.Known && (strings.HasPrefix(arg.Text, "-") ||
		!strings.ContainsAny(arg.Text, " \t\n=*?[") && !strings.Contains(arg.Text, "://"))
}

// leadingVerbs counts the arguments that say what a program is to do, as in "make test" and "npm run dev".
func leadingVerbs(c *script.Command, where *places) (count int) {
	for _, arg := range c.Args {
		isFile := func(path string) bool { return exists(path) && !isDir(path) }
		if !isPlain(arg) || strings.HasPrefix(arg.Text, "-") || strings.ContainsAny(arg.Text, "./~") ||
			slices.ContainsFunc(where.of(c.Dir, arg), isFile) {
			break
		}
		count++
		if !oneOf(arg.Text, launchVerbs) {
			break
		}
	}
	return count
}
