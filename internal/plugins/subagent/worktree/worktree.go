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
	"archimedes/internal/sys/secret"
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

// repo makes commits that are ours.
type repo struct {
	git.Runner
	ctx context.Context
}

func repoAt(ctx context.Context, env environ.Env, dir string) repo {
	return repo{git.In(dir, env).AsOurselves(), ctx}
}

func (g repo) run(args ...string) (string, error) { return g.Line(g.ctx, args...) }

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
func (t *Tree) Open(ctx context.Context, env environ.Env, dir string) error {
	if exists(t.Dir) && !exists(t.Dir+unfinishedSuffix) && t.Base != "" {
		return nil
	}
	if err := t.Locate(ctx, env, dir); err != nil {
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

// Locate sets Repo and Prefix, and Base if there is none yet. It asks git each time, so that no stored path decides
// which project is copied.
func (t *Tree) Locate(ctx context.Context, env environ.Env, dir string) error {
	out, err := repoAt(ctx, env, dir).run("rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return err
	}
	t.Repo, t.Prefix, _ = strings.Cut(out, "\n")
	if t.Base == "" {
		g := repoAt(ctx, env, t.Repo)
		// Once committed, secrets would count as a part of the source.
		t.Base, err = g.Snapshot(ctx, "Uncommitted work", func(name string) bool {
			path := filepath.Join(t.Repo, name)
			if !secret.NamesFile(filepath.Base(name), path) {
				return false
			}
			staged, _ := g.Output(ctx, "cat-file", "blob", ":0:"+name) // an untracked file has none
			return secret.FileHasAny(path, staged)
		})
	}
	return err
}

// Stat sums up how the branch differs from Base. It is "" if it does not, or if there is no branch.
func (t *Tree) Stat(ctx context.Context, env environ.Env) (string, error) {
	g := repoAt(ctx, env, t.Repo)
	tip := g.Tip(ctx, t.Branch)
	if tip == "" {
		return "", nil
	}
	return g.run("diff", "--no-color", "--stat=100", "--stat-count="+maxStatLines, t.Base, tip, "--")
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
	if err := g.AddAll(ctx); err != nil {
		return handed, err
	}
	if _, err := g.run("diff", "--cached", "--quiet"); err != nil {
		if _, err := g.run("commit", "--quiet", "--message", message); err != nil {
			return handed, err
		}
	}
	handed.Stat, err = t.Stat(ctx, env)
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
