package permission

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/script"
)

// scope is what a rule is about: simple commands, as in `git push --force *`, files to write, as in `> ~/notes/*`,
// files to read, as in `< .env`, or tools, as in `tool github/*`.
type scope struct {
	text    string
	command *script.Command
	files   script.Word
	reads   string
	tool    string
	// leaves says that the commands may also run outside the sandbox.
	leaves bool
	// rule is the one that it is a part of.
	rule rulefile.Rule
}

// parseScopes reads scopes as a shell would, so quotes and semicolons mean what a person expects.
func parseScopes(text string) (scopes []scope, err error) {
	read := script.Read(text)
	for _, c := range read.Commands {
		switch written := text[c.Span.Start:c.Span.End]; {
		case c.Program == "" || len(c.Under) > 0:
		case c.Name.Text == "tool" && len(c.Args) == 1:
			scopes = append(scopes, scope{text: written, tool: c.Args[0].Text})
		default:
			scopes = append(scopes, scope{text: written, command: c})
		}
		for _, redirect := range c.Redirects {
			written, target := text[redirect.Span.Start:redirect.Span.End], redirect.Target
			if below, inHome := strings.CutPrefix(target.Text, "${HOME}/"); inHome {
				target.Text = "~/" + below
			}
			switch {
			case target.Text == "":
			case redirect.Writes:
				scopes = append(scopes, scope{text: written, files: target})
			default:
				scopes = append(scopes, scope{text: written, reads: target.Text})
			}
		}
	}
	if len(scopes) == 0 ||
		slices.ContainsFunc(read.Gaps, func(gap script.Gap) bool { return gap.Kind == script.BadSyntax }) {
		return nil, fmt.Errorf(
			"%q is no scope. One is like git push *, > ~/notes/*, < .env or tool github/*", text)
	}
	return scopes, nil
}

func (s policyState) ungranted(concerns []concern, where *places) []concern {
	return slices.DeleteFunc(concerns, func(c concern) bool {
		at := slices.IndexFunc(s.grants, func(grant scope) bool { return grant.covers(c, where) })
		if at >= 0 {
			where.noteApplied(s.grants[at].rule)
		}
		return at >= 0
	})
}

func (p *places) noteApplied(rule rulefile.Rule) {
	if !slices.Contains(p.applied, rule) {
		p.applied = append(p.applied, rule)
	}
}

func (s scope) covers(c concern, where *places) bool {
	switch {
	case s.tool != "":
		return len(c.tools) > 0 && wildcard(s.tool, c.tools[0])
	case s.reads != "":
		return c.read != "" && where.matches(s.reads, c.read)
	case s.command == nil:
		return c.file != "" && where.matches(s.files.Text, c.file)
	case c.command == nil || c.command.Program != s.command.Program:
		return false
	case s.leaves && c.reason.Text != "" && c.command.Program == "git" && danger(s.command) == "":
		return false // leave to push from outside the sandbox is none to force it
	}
	want, given := script.ReadFlags(s.command.Args, ""), script.ReadFlags(c.command.Args, "")
	if c.command.Program == "git" && firstIs(subcommand(c.command), "push") {
		want, given = spellOutPush(want), spellOutPush(given)
	}
	fixed := slices.IndexFunc(want.Operands, func(word script.Word) bool { return strings.Contains(word.Text, "*") })
	if fixed < 0 {
		fixed = len(want.Operands)
	}
	open := slices.ContainsFunc(want.Operands, func(word script.Word) bool { return word.Text == "*" })
	if len(given.Operands) < fixed || !hasAll(given, want) || !open && !hasAll(want, given) {
		return false
	}
	for i, operand := range given.Operands {
		fits := func(pattern script.Word) bool { return where.fits(pattern.Text, c.command, operand) }
		if i < fixed && !fits(want.Operands[i]) || i >= fixed && !slices.ContainsFunc(want.Operands[fixed:], fits) {
			return false
		}
	}
	return true
}

// spellOutPush gives the flags of git push their long names.
func spellOutPush(flags script.Flags) script.Flags {
	long := map[string]string{"-u": "--set-upstream", "-f": "--force", "-d": "--delete"}
	for i, flag := range flags.Given {
		flags.Given[i].Name = cmp.Or(long[flag.Name], flag.Name)
	}
	return flags
}

func hasAll(flags, of script.Flags) bool {
	return !slices.ContainsFunc(of.Given, func(want script.Flag) bool {
		return !slices.ContainsFunc(flags.Given, func(flag script.Flag) bool {
			return flag.Name == want.Name && flag.Value.Text == want.Value.Text
		})
	})
}

// fits compares the operands of a command that deletes, and any with a pattern like "build/*", as paths.
func (p *places) fits(pattern string, c *script.Command, operand script.Word) bool {
	if pattern == "*" {
		return true
	}
	if !isRemover(c.Program) && !strings.HasSuffix(pattern, "/*") {
		matched, _ := path.Match(pattern, operand.Text)
		return operand.Known && (matched || pattern == operand.Text)
	}
	paths := p.of(c.Dir, operand)
	return operand.Known && paths != nil && !slices.ContainsFunc(paths, func(file string) bool {
		return !p.matches(pattern, file)
	})
}

// matches takes "dir/*" for the directory and all below it. A relative pattern starts at the project.
func (p *places) matches(pattern, file string) bool {
	if dir, below := strings.CutSuffix(pattern, "/*"); below {
		return within(resolve(p.project, p.env.Abs(p.project, shell.NativePath(dir+"/"))), file)
	}
	pattern = resolve(p.project, p.env.Abs(p.project, shell.NativePath(pattern)))
	matched, _ := doublestar.PathMatch(pattern, file)
	return matched || pattern == file
}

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
	}
	words := []string{script.Quote(c.Program)}
	for i, arg := range c.Args {
		if i < named && !arg.Known {
			return ""
		}
		if i < named || arg.Known && strings.HasPrefix(arg.Text, "-") && strings.Trim(arg.Text, "-") != "" {
			words = append(words, script.Quote(arg.Text))
		}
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

// subcommand returns the arguments from the one that says what a program such as git or sudo is to do.
func subcommand(c *script.Command) []script.Word {
	switch {
	case c.Program == "git":
		return script.LeadingFlags(c.Args, gitValued).Operands
	case isElevator(c.Program):
		return script.LeadingFlags(c.Args, script.SudoValued).Operands
	case oneOf(c.Program, "reg sc vssadmin diskutil systemctl docker podman"):
		return script.LeadingFlags(c.Args, "").Operands
	}
	return nil
}
