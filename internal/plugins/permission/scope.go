package permission

import (
	"cmp"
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
	case s.leaves && c.reason.Text != "" && danger(s.command) == "":
		return false // leave to run outside the sandbox is none to do harm there, as by forcing a push
	}
	want, given := script.ReadFlags(s.command.Args, ""), script.ReadFlags(c.command.Args, "")
	if isPush(c.command) {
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

func isPush(c *script.Command) bool { return c.Program == "git" && firstIs(subcommand(c), "push") }

// spellOutPush gives the flags of git push their long names, and adds those that +main and :main stand for.
func spellOutPush(flags script.Flags) script.Flags {
	long := map[string]string{"-u": "--set-upstream", "-f": "--force", "-d": "--delete"}
	for i, flag := range flags.Given {
		flags.Given[i].Name = cmp.Or(long[flag.Name], flag.Name)
	}
	for _, ref := range flags.Operands {
		if strings.HasPrefix(ref.Text, "+") {
			flags.Given = append(flags.Given, script.Flag{Name: "--force"})
		} else if strings.HasPrefix(ref.Text, ":") {
			flags.Given = append(flags.Given, script.Flag{Name: "--delete"})
		}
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
	dir, below := strings.CutSuffix(pattern, "/*")
	if below && !strings.Contains(dir, "*") {
		return within(resolve(p.project, p.env.Abs(p.project, shell.NativePath(dir+"/"))), file)
	} else if below {
		pattern = strings.TrimSuffix(dir, "/**") + "/**"
	}
	pattern = resolve(p.project, p.env.Abs(p.project, shell.NativePath(pattern)))
	matched, _ := doublestar.PathMatch(pattern, file)
	return matched || pattern == file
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
