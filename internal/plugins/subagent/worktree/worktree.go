// Package worktree gives an agent a copy of a git project, and turns what it did there into a branch.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
)

const maxStatLines = "40"

// Tree is a linked worktree on a branch of its own.
type Tree struct {
	Dir    string `json:"dir,omitzero"`
	Branch string `json:"branch,omitzero"`
	// The rest is set by Open. Repo is the top of the project, and Prefix leads from there to where the
	// agent works. Base is a commit of the project as it was, with what was not committed.
	Repo   string `json:"repo,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	Base   string `json:"base,omitzero"`
}

// WorkDir is the copy of the directory that Open was given.
func (t *Tree) WorkDir() string { return filepath.Join(t.Dir, t.Prefix) }

// Valid reports whether a tree that was read from a file stays within its directory, and has a commit's id for Base.
func (t *Tree) Valid() bool {
	return filepath.IsLocal("./"+t.Prefix) && strings.Trim(t.Base, "0123456789abcdef") == ""
}

// Take returns the shell command that applies the work to the project. It runs at the top, since from below that
// git apply skips the other files in silence, and uses plumbing, which a person's diff settings do not change.
func (t *Tree) Take() string {
	repo := "'" + strings.ReplaceAll(t.Repo, "'", `'\''`) + "'"
	return fmt.Sprintf("git -C %s diff-tree --patch --binary %.12s %s | git -C %[1]s apply", repo, t.Base, t.Branch)
}

// repo makes commits that are ours, which must not fail for a missing identity or key.
type repo struct {
	git.Runner
	ctx context.Context
	dir string
	env environ.Env
}

func repoAt(ctx context.Context, env environ.Env, dir string) repo {
	return repo{git.In(dir, env).WithConfig(
		"commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false",
		"user.name=Archimedes", "user.email=archimedes@localhost",
	), ctx, dir, env}
}

func (g repo) run(args ...string) (string, error) {
	out, err := g.Output(g.ctx, args...)
	return strings.TrimRight(out, "\n"), err
}

// addAll leaves out each repository within that has no commit, over which git would add nothing.
func (g repo) addAll() error {
	untracked, err := g.Records(g.ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	add := []string{"add", "--all", "--", "."}
	for _, name := range untracked {
		if !strings.HasSuffix(name, "/") {
			continue
		}
		if _, err := repoAt(g.ctx, g.env, filepath.Join(g.dir, name)).run("rev-parse", "--verify", "HEAD"); err != nil {
			add = append(add, ":(exclude,literal)"+name)
		}
	}
	_, err = g.run(add...)
	return err
}

// Check says why a directory can have no worktree.
func Check(ctx context.Context, env environ.Env, dir string) error {
	_, err := repoAt(ctx, env, dir).run("rev-parse", "--show-toplevel")
	return err
}

// lock keeps two from changing the list of worktrees at once, which git does not guard. It ends with its process.
func (t *Tree) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(t.Dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(t.Dir), "list.flock"))
	_, _ = lock.TryLockContext(ctx, 10*time.Millisecond) // a file system without locks lets everyone in
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// Open makes the worktree from the project round dir, or brings it back as Close left it.
func (t *Tree) Open(ctx context.Context, env environ.Env, dir string) (err error) {
	if exists(t.Dir) && !exists(t.Dir+unfinishedSuffix) && t.Base != "" {
		return nil
	}
	err = t.locate(repoAt(ctx, env, dir))
	if err == nil && t.Base == "" {
		err = t.findBase(repoAt(ctx, env, t.Repo))
	}
	if err != nil {
		return err
	}
	unlock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	discardUnfinished(ctx, env, filepath.Dir(t.Dir))
	if err := t.add(repoAt(ctx, env, t.Repo)); err != nil {
		discardUnfinished(ctx, env, filepath.Dir(t.Dir))
		return err
	}
	return os.MkdirAll(t.WorkDir(), 0o755)
}

// locate asks git each time, so that no stored path decides which project is copied.
func (t *Tree) locate(g repo) error {
	out, err := g.run("rev-parse", "--show-toplevel", "--show-prefix")
	if err == nil {
		t.Repo, t.Prefix, _ = strings.Cut(out, "\n")
	}
	return err
}

// findBase commits the files as they are through a copy of the index, so the person's own index and HEAD stay put.
func (t *Tree) findBase(g repo) error {
	index, err := g.run("rev-parse", "--git-path", "index")
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(g.env.Get("TMPDIR"), "archimedes-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	own := filepath.Join(scratch, "index")
	if err := copyIndex(g.env.Abs(g.dir, index), own); err != nil {
		return err
	}
	g.Runner = g.WithEnv("GIT_INDEX_FILE", own)
	if err := g.addAll(); err != nil {
		return err
	}
	files, err := g.run("write-tree")
	if err != nil {
		return err
	}
	commit := []string{"commit-tree", files, "-m", "Uncommitted work"}
	if head, err := g.run("show", "--no-patch", "--no-show-signature", "--format=%H %T", "HEAD"); err == nil {
		id, committed, _ := strings.Cut(head, " ")
		commit = append(commit, "-p", id)
		if committed == files {
			t.Base = id
			return nil
		}
	}
	t.Base, err = g.run(commit...)
	return err
}

// copyIndex keeps the time, by which git knows which entries are too young to be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	index, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, index, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Handed is what came of the work.
type Handed struct {
	// Stat sums up the difference from Base. If there is none it is "", and the branch has gone with the worktree.
	Stat string
	// Kept says that the worktree stays, since it holds what no commit does.
	Kept bool
}

// Close commits what is left to the branch, and removes the worktree if that loses nothing.
// After an error, nothing has been removed.
func (t *Tree) Close(ctx context.Context, env environ.Env, message string) (handed Handed, err error) {
	if _, err := os.Stat(filepath.Join(t.Dir, ".git")); err != nil {
		return handed, err // git would find a repository further up
	}
	g := repoAt(ctx, env, t.Dir)
	if on, _ := g.run("symbolic-ref", "--short", "HEAD"); on != t.Branch {
		return handed, errors.New("it has left its branch")
	}
	if err := g.addAll(); err != nil {
		return handed, err
	}
	if _, err := g.run("diff", "--cached", "--quiet"); err != nil {
		if _, err := g.run("commit", "--quiet", "--message", message); err != nil {
			return handed, err
		}
	}
	handed.Stat, err = g.run("diff", "--no-color", "--stat=100", "--stat-count="+maxStatLines, t.Base, "HEAD", "--")
	if err != nil {
		return handed, err
	}
	left, err := g.run("status", "--porcelain", "--ignored", "--untracked-files=normal")
	handed.Kept = left != "" || err != nil || !t.remove(ctx, env)
	if handed.Kept || handed.Stat != "" {
		return handed, nil
	}
	// This fails, as it should, if the branch has commits that undo each other.
	_, _ = repoAt(ctx, env, t.Repo).run("update-ref", "-d", "refs/heads/"+t.Branch, t.Base)
	return handed, nil
}

// remove leaves it to git to refuse a worktree with a repository inside.
func (t *Tree) remove(ctx context.Context, env environ.Env) bool {
	unlock, err := t.lock(ctx)
	if err != nil {
		return false
	}
	defer unlock()
	_, err = repoAt(ctx, env, t.Repo).run("worktree", "remove", t.Dir)
	return err == nil
}
