package subagent

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	tree.Dir, tree.Branch = f.treeDir(r), "archimedes/"+r.ID
	return &tree
}

func (f *fleet) treeDir(r *run) string { return filepath.Join(f.dir, "worktrees", r.ID) }

// lodgesWith returns the nearest ancestor that has a worktree, or nil. It needs mu.
func (f *fleet) lodgesWith(r *run) *run {
	holder := r.parent
	for holder != nil && holder.Tree == nil {
		holder = holder.parent
	}
	return holder
}

// isHomeless reports whether a run's work would go to a worktree that nobody is left to commit. It needs mu.
func (f *fleet) isHomeless(r *run) bool {
	holder := f.lodgesWith(r)
	return holder != nil && (holder.stint == nil || holder.stint.closing)
}

// stopLodgers stops the runs in one's worktree, whoever started them, and returns their ends. It needs mu.
func (f *fleet) stopLodgers(holder *run) (ends []<-chan struct{}) {
	for _, r := range f.byPath {
		if f.lodgesWith(r) == holder {
			r.stint.stop(errEvicted)
			ends = append(ends, r.stint.ended)
		}
	}
	return ends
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
	// If the session is left or the program dies now, this is how the work is found.
	r.Tree, r.Branch = tree, tree.Branch
	r.Changes = fmt.Sprintf("Its work is in the worktree %s or, if that is gone, on the branch %s. To take it from there: %s", tree.Dir, tree.Branch, tree.Take())
	f.keep(r)
	return nil
}

// closeTree runs to its end even when the session is being left.
func (f *fleet) closeTree(r *run) {
	tree := f.treeOf(r)
	if tree == nil || tree.Base == "" {
		return
	}
	if _, err := os.Stat(tree.Dir); errors.Is(err, os.ErrNotExist) {
		return // a follow-up that never began: the work is where it was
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
		r.Changes = fmt.Sprintf("Its work is on the branch %s. To take it: %s\n%s", tree.Branch, tree.Take(), handed.Stat)
	}
	if err == nil && handed.Kept {
		r.Changes += "\nThe worktree " + tree.Dir + " stays, since it holds files that git does not track."
	}
}
