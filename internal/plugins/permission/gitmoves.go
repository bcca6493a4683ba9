package permission

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/git"
	"archimedes/internal/sys/shell/script"
)

// gitPatience bounds a question to git. Without an answer, the command runs in the sandbox.
const gitPatience = 2 * time.Second

// here is the working directory.
var here = script.Word{Text: ".", Known: true}

// movesProtectedFiles asks git whether a subcommand would change .pi, .mcp.json or git's own hooks or settings in the work tree.
func (p *places) movesProtectedFiles(words []script.Word) bool {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	protected := protectedFiles{ctx: ctx, repo: git.In(p.workDir, p.env).Offline()}
	for _, dir := range append(p.top(here, 0), ".") {
		protected.paths = append(protected.paths, filepath.Join(dir, ".pi"), filepath.Join(dir, ".mcp.json"))
	}
	for _, top := range p.top(here, 0) {
		isOutside := func(path string) bool { return !within(top, path) }
		protected.paths = append(protected.paths, slices.DeleteFunc(slices.Clone(p.gitsOtherFiles(top)), isOutside)...)
	}
	flags := script.ReadFlags(words[1:], "-b -B -c -C -m --message -X --onto")
	onto := flags.Values("--onto")
	switch verb, operands := words[0].Text, flags.Operands; {
	case verb == "stash" && firstIs(operands, "pop apply"):
		return protected.areInStash(operands[1:])
	case verb == "stash":
		return p.stashReaches(operands) && protected.areChanged(flags.Has("-u --include-untracked -a --all"))
	case verb == "pull" && len(operands) == 2 && isRevision(operands[0]): // this sees only what has been fetched
		return protected.differ("--merge-base", "HEAD", operands[0].Text+"/"+operands[1].Text)
	case verb == "pull":
		return protected.differ("--merge-base", "HEAD", "@{upstream}")
	case verb == "rebase" && len(onto) == 1 && isRevision(onto[0]):
		return protected.differ("HEAD", onto[0].Text)
	case !oneOf(verb, "switch checkout rebase merge") || len(operands) != 1 || !isRevision(operands[0]):
		return false
	case verb == "merge":
		return protected.differ("--merge-base", "HEAD", protected.revision(operands[0].Text))
	default:
		return protected.differ("HEAD", protected.revision(operands[0].Text))
	}
}

// stopsGit is for the merge or rebase that ends a pull, whose commits were not known when the command was judged.
func (p *places) stopsGit(dir string, args []string) (refusal string) {
	var words []script.Word
	for _, arg := range args {
		words = append(words, script.Word{Text: arg, Prefix: arg, Known: true})
	}
	if firstIs(words, "merge rebase") && slices.Contains(p.top(here, 0), dir) && p.movesProtectedFiles(words) {
		return "a " + args[0] + " that would change .pi, .mcp.json or git's hooks"
	}
	return ""
}

// stashReaches reports whether git stash would make an entry, and is not kept to other files.
func (p *places) stashReaches(operands []script.Word) bool {
	if firstIs(operands, "list show drop clear branch create store") {
		return false
	}
	if firstIs(operands, "push") {
		operands = operands[1:]
	}
	reaches := func(path string) bool { return within(path, resolve(p.workDir, ".")) || p.isConfiguration(path) }
	return len(operands) == 0 || firstIs(operands, "save") || slices.ContainsFunc(operands, func(name script.Word) bool {
		return name.Known && slices.ContainsFunc(p.of(here, name), reaches)
	})
}

func isRevision(word script.Word) bool {
	return word.Known && (word.Text == "-" || !strings.HasPrefix(word.Text, "-"))
}

// protectedFiles puts questions about some paths to a repository.
type protectedFiles struct {
	ctx   context.Context
	repo  git.Runner
	paths []string
}

func (f protectedFiles) areListedBy(query ...string) bool {
	files, _ := f.repo.Output(f.ctx, slices.Concat(query, []string{"--"}, f.paths)...)
	return files != ""
}

func (f protectedFiles) differ(revisions ...string) bool {
	return f.areListedBy(append([]string{"diff-tree", "-r", "--name-only"}, revisions...)...)
}

func (f protectedFiles) areChanged(orUntracked bool) bool {
	untracked := "-uno"
	if orUntracked {
		untracked = "-unormal"
	}
	unfiltered, err := f.repo.WithoutFilters(f.ctx)
	return err == nil && protectedFiles{f.ctx, unfiltered, f.paths}.areListedBy("status", "--porcelain", untracked)
}

func (f protectedFiles) areInStash(named []script.Word) bool {
	stash := "refs/stash"
	if len(named) > 0 && isRevision(named[0]) {
		stash = named[0].Text
	}
	if strings.Trim(stash, "0123456789") == "" {
		stash = "stash@{" + stash + "}"
	}
	// The third parent has what was untracked.
	return f.differ(stash+"^", stash) || f.areListedBy("ls-tree", "-r", "--name-only", stash+"^3")
}

// revision reads a name as git switch does, for which it may be the last branch, or one that only a remote has.
func (f protectedFiles) revision(name string) string {
	if name == "-" {
		return "@{-1}"
	}
	found, _ := f.repo.Output(f.ctx, "for-each-ref", "--count=1", "--format=%(refname)",
		"refs/heads/"+name, "refs/remotes/*/"+name)
	found = strings.TrimSpace(found)
	if strings.HasSuffix(found, "/"+name) && name != "HEAD" {
		return found
	}
	return name
}
