package permission

import (
	"context"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/git"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

// gitPatience bounds a question to git. Without an answer, the command runs in the sandbox.
const gitPatience = 2 * time.Second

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
	dirs := where.of(c.Dir, script.Word{Text: ".", Known: true})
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

// movesProtectedFiles asks git whether a subcommand would change .pi or .mcp.json in the work tree.
func (p *places) movesProtectedFiles(words []script.Word) bool {
	flags := script.ReadFlags(words[1:], "-b -B -c -C -m")
	var query []string
	switch verb := words[0].Text; {
	case verb == "stash" && flags.Has("-u --include-untracked -a --all") && !firstIs(flags.Operands, "show"):
		query = strings.Fields("ls-files --others --exclude-standard")
	case verb == "stash" && firstIs(flags.Operands, "pop apply"):
		query = strings.Fields("ls-tree -r --name-only refs/stash^3") // that parent has what was untracked
	case oneOf(verb, "switch checkout") && len(flags.Operands) == 1 && isRevision(flags.Operands[0]):
		query = []string{"diff-tree", "-r", "--name-only", "HEAD", flags.Operands[0].Text}
	default:
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	files, _ := git.In(p.workDir, p.env).Offline().Output(ctx, append(query, "--", ".pi", ".mcp.json")...)
	return files != ""
}

func isRevision(word script.Word) bool { return word.Known && !strings.HasPrefix(word.Text, "-") }
