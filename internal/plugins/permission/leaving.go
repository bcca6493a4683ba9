package permission

import (
	"slices"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

// leavingReason says why a command is sure to fail in the sandbox, or to do only half its work. Otherwise it is "".
func leavingReason(c *script.Command, where *places) i18n.ID {
	words := subcommand(c)
	switch {
	case isElevator(c.Program), oneOf(c.Program, "su runuser"):
		return "runs as another user"
	case c.Program != "git" || len(words) == 0:
		return ""
	}
	// Elsewhere it may be a repository that the command has made itself.
	dirs := where.of(c.Dir, here)
	inProject := slices.Equal(dirs, []string{resolve(where.workDir, ".")}) && len(words) == len(c.Args)
	if inProject && writesGitConfig(words) || firstIs(words, "config") && danger(c) != "" {
		return "changes git's settings"
	}
	isOutside := func(path string) bool { return !where.mayWrite(path) }
	if inProject && slices.ContainsFunc(where.worktreesChanged(c), isOutside) {
		return "changes a file outside the project"
	}
	return when(inProject && where.movesProtectedFiles(words), "changes a file that can make code run later")
}

// writesGitConfig takes git's subcommand and its arguments. To record an upstream needs no leave, but a push that
// does is apt to need the person's keys.
func writesGitConfig(words []script.Word) bool {
	flags := script.ReadFlags(words[1:], "--sort")
	switch words[0].Text {
	case "push":
		return flags.Has("-u --set-upstream")
	case "branch":
		return flags.Has("-m -M --move -c -C --copy")
	case "submodule":
		return firstIs(flags.Operands, "add init deinit sync set-url absorbgitdirs") || flags.Has("--init")
	case "init":
		operands := script.ReadFlags(words[1:], "-b --initial-branch").Operands
		return len(operands) == 0 || operands[0].Text == "."
	case "clone":
		return words[len(words)-1].Text == "."
	case "remote":
		return firstIs(flags.Operands, "add remove rm rename set-url")
	case "config":
		return len(flags.Operands) > 1 && !firstIs(flags.Operands, "get") && !flags.Has("--get --get-all -f --file")
	}
	return false
}

// worktreesChanged returns the folders that git worktree would make, move or delete.
func (p *places) worktreesChanged(git *script.Command) (paths []string) {
	words := script.ReadFlags(subcommand(git), "-b -B --reason").Operands
	if len(words) < 3 || words[0].Text != "worktree" || !oneOf(words[1].Text, "add move remove") {
		return nil
	}
	folders := words[2:]
	if words[1].Text == "add" {
		folders = folders[:1] // then comes a commit
	}
	for _, folder := range folders {
		paths = append(paths, p.of(git.Dir, folder)...)
	}
	return paths
}
