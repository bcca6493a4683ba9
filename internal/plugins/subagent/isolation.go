package subagent

import (
	"context"
	"fmt"
	"path/filepath"

	"archimedes/internal/plugins/subagent/worktree"
)

// treeOf returns a copy of a run's worktree to work on without mu, or nil. Its place comes from the run's id alone.
func (f *fleet) treeOf(r *run) *worktree.Tree {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Tree == nil {
		return nil
	}
	tree := *r.Tree
	tree.Dir, tree.Branch = filepath.Join(f.dir, "worktrees", r.ID), "archimedes/"+r.ID
	return &tree
}

func (f *fleet) openTree(ctx context.Context, r *run) error {
	tree := f.treeOf(r)
	if tree == nil {
		return nil
	}
	if err := tree.Open(ctx, f.root.host.Shell("").Env, r.WorkDir); err != nil {
		return fmt.Errorf("make its worktree: %w", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	// If the program dies now, this is how the work is found.
	r.Tree, r.Branch, r.Changes = tree, tree.Branch, "Its work is in the worktree "+tree.Dir+"."
	f.keep(r)
	return nil
}

// closeTree runs to its end even when the session is being left.
func (f *fleet) closeTree(r *run) {
	tree := f.treeOf(r)
	if tree == nil || tree.Base == "" {
		return
	}
	handed, err := tree.Close(context.Background(), f.root.host.Shell("").Env, r.Name()+": "+clip(firstLine(r.Task), 60))
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err != nil:
		r.Changes = fmt.Sprintf("Its work is left as it is in the worktree %s: %v", tree.Dir, err)
	case handed.Stat == "":
		r.Branch, r.Changes = "", "It changed no file."
	default:
		r.Changes = fmt.Sprintf("Its work is on the branch %s. To take it: git diff --binary %.12s %[1]s | git apply\n%[3]s", tree.Branch, tree.Base, handed.Stat)
	}
	if err == nil && handed.Kept {
		r.Changes += "\nThe worktree " + tree.Dir + " stays, since it holds files that git does not track."
	}
}
