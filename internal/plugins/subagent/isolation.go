package subagent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"archimedes/internal/plugins/subagent/worktree"
	"archimedes/plugin"
)

// worktrees opens and closes the git worktrees of the runs that work in isolation.
type worktrees struct {
	root plugin.Host
	runs *registry
	dir  string
}

// of returns a copy of a run's worktree to work on without a lock, or nil. Its place comes from the run's id alone.
func (w worktrees) of(r *run) *worktree.Tree {
	w.runs.mu.Lock()
	defer w.runs.mu.Unlock()
	if r.Tree == nil {
		return nil
	}
	tree := *r.Tree
	tree.Dir, tree.Branch = w.dirOf(r), "archimedes/"+r.ID
	return &tree
}

func (w worktrees) dirOf(r *run) string { return filepath.Join(w.dir, r.ID) }

// place puts a run's child in its own worktree, or in that of an ancestor.
func (w worktrees) place(r *run, child *plugin.Child) {
	w.runs.mu.Lock()
	defer w.runs.mu.Unlock()
	if r.Tree != nil {
		child.WorkDir, child.Copy, child.Original = r.Tree.WorkDir(), r.Tree.Dir, r.WorkDir
	} else if holder := r.worktreeHolder(); holder != nil {
		child.Copy = w.dirOf(holder)
	}
}

func (w worktrees) open(ctx context.Context, r *run) error {
	tree := w.of(r)
	if tree == nil {
		return nil
	}
	if err := tree.Open(ctx, w.root.Shell("").Env, r.WorkDir); err != nil {
		return fmt.Errorf("make its worktree: %w", err)
	}
	const where = "Its work is in the worktree %s or, if that is gone, on the branch %s. To take it from there: %s"
	w.opened(r, tree, fmt.Sprintf(where, tree.Dir, tree.Branch, tree.Take()))
	return nil
}

// opened saves how the work is found, should the session be left or the program die now.
func (w worktrees) opened(r *run, tree *worktree.Tree, where string) {
	w.runs.mu.Lock()
	defer w.runs.mu.Unlock()
	r.Tree, r.Branch, r.Changes = tree, tree.Branch, where
	w.runs.save(r)
}

func subjectOf(r *run) string { return r.Name() + ": " + clip(firstLine(r.Task), 60) }

// handOver needs the registry's mu.
func (r *run) handOver(tree *worktree.Tree, stat string) {
	if stat == "" {
		r.Branch, r.Changes = "", "It changed no file."
	} else {
		r.Changes = fmt.Sprintf("Its work is on the branch %s. To take it: %s\n%s", tree.Branch, tree.Take(), stat)
	}
}

// close runs to its end even when the session is being left.
func (w worktrees) close(r *run) {
	tree := w.of(r)
	if tree == nil || tree.Base == "" {
		return
	}
	if _, err := os.Stat(tree.Dir); errors.Is(err, os.ErrNotExist) {
		return // a follow-up that never began: the work is where it was
	}
	handed, err := tree.Close(context.Background(), w.root.Shell("").Env, subjectOf(r))
	w.runs.mu.Lock()
	defer w.runs.mu.Unlock()
	if err != nil {
		r.Changes = fmt.Sprintf("Its work is left as it is in the worktree %s: %v", tree.Dir, err)
		return
	}
	r.handOver(tree, handed.Stat)
	if handed.Kept {
		r.Changes += "\nThe worktree " + tree.Dir + " stays, since it holds files that git does not track."
	}
}
