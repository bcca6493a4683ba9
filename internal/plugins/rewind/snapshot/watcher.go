package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

const patience = 5 * time.Second

var (
	errSlow        = errors.New("looking through the project takes more than 5 s")
	errManyChanges = errors.New("a command changed more than 5,000 files")
	errOverBudget  = errors.New("more than 5,000 files or 128 MiB had to be copied at once")
	errNotInGit    = errors.New("git does not have its former bytes")
)

// Watcher finds what changes in a project, by whomever, where a command's calls cannot be watched. It compares the
// files' stamps, not git's opinion of them. Git, if the project has it, says which directories are ignored, and stands
// in for the copies of the files that were clean at the first look. It is safe for concurrent use.
type Watcher struct {
	git   Repo
	root  string
	store *Store
	own   []string

	mu   sync.Mutex
	last *Tree
	// gaveUp spares every later command the wait for a tree that is too large.
	gaveUp error
}

// NewWatcher watches the project at root, but for the agent's own files and directories.
func NewWatcher(root string, git Repo, store *Store, own ...string) *Watcher {
	return &Watcher{git: git, root: root, store: store, own: own, last: &Tree{}}
}

// Skips reports whether a look has left out any of the project.
func (w *Watcher) Skips(tree *Tree) bool {
	for path := range tree.unseen {
		if !slices.Contains(w.own, path) {
			return true
		}
	}
	return false
}

// Look returns the tree as it is, having copied the files that changed since the last look.
func (w *Watcher) Look(ctx context.Context) (*Tree, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gaveUp != nil {
		return nil, w.gaveUp
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSlow)
	defer cancel()
	tree, err := w.look(ctx)
	if err == nil {
		w.last = tree
		return tree, nil
	}
	if err = cmp.Or(context.Cause(ctx), err); errors.Is(err, errSlow) || errors.Is(err, errHugeTree) {
		w.gaveUp = err
	}
	return nil, err
}

func (w *Watcher) look(ctx context.Context) (*Tree, error) {
	skipped, err := w.git.ignoredDirs(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range w.own {
		skipped[path] = true
	}
	tree, fresh, err := walk(ctx, w.root, skipped, w.last)
	if err != nil {
		return nil, err
	}
	if w.last.files != nil && slices.ContainsFunc(fresh, func(path string) bool { return w.last.files[path] == nil }) {
		// Another agent's build may have made ignored files since git was asked. They would never be seen again.
		ignored, err := w.git.ignoredDirs(ctx)
		if err != nil {
			return nil, err
		}
		fresh = tree.hide(ignored, fresh)
	}
	// Git is asked after the walk, so a file that changes in between has a stamp that is out of date.
	var blobs map[string]string
	if w.last.files == nil || len(fresh) > maxLookFiles {
		if blobs, err = w.git.clean(ctx); err != nil {
			return nil, err
		}
	}
	// The small files come first, so that a few large ones cannot use up the budget.
	slices.SortFunc(fresh, func(a, b string) int { return cmp.Compare(tree.files[a].stamp.size, tree.files[b].stamp.size) })
	var spent budget
	for _, path := range fresh {
		file := tree.files[path]
		if blob := blobs[path]; blob != "" && file.stamp.size <= maxFileBytes && file.settled && file.stamp.mode.IsRegular() {
			file.blob = blob
		} else if err := spent.take(file.stamp.size); err != nil {
			file.state = unknown(err)
		} else {
			state, content := read(path, file.stamp)
			file.state = kept(state, content, w.store.put)
		}
	}
	return tree, nil
}

// Between returns the changes from one look to a later one, by path.
func (w *Watcher) Between(ctx context.Context, before, after *Tree) ([]Change, error) {
	paths := differing(before, after)
	if len(paths) > maxLookFiles {
		return nil, errManyChanges
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	was, is := w.states(ctx, before, paths), w.states(ctx, after, paths)
	var changes []Change
	for i, path := range paths {
		if after.files[path] == nil && after.hides(path) {
			is[i] = w.store.Keep(path)
		}
		if !was[i].Same(is[i]) {
			changes = append(changes, Change{path, was[i], is[i]})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// differing returns the paths that may have changed. A file that only came into sight is not new.
func differing(before, after *Tree) (paths []string) {
	remaining := 0
	for path, is := range after.files {
		was := before.files[path]
		if was == nil {
			if !before.hides(path) {
				paths = append(paths, path)
			}
			continue
		}
		if remaining++; was.stamp != is.stamp || was.state.Known() && is.state.Known() && !was.state.Same(is.state) {
			paths = append(paths, path)
		}
	}
	if remaining < len(before.files) {
		for path := range before.files {
			if after.files[path] == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// states returns what a tree had at some paths, with copies of what only git held.
func (w *Watcher) states(ctx context.Context, tree *Tree, paths []string) []State {
	states := make([]State, len(paths))
	var ids []string
	var spent budget
	for i, path := range paths {
		if file := tree.files[path]; file == nil {
			states[i] = absent(path, func(dir string) bool { return dir == w.root || tree.dirs[dir] })
		} else if file.blob == "" {
			states[i] = file.state
		} else if err := spent.take(file.stamp.size); err != nil {
			states[i] = unknown(err)
		} else {
			ids = append(ids, file.blob)
		}
	}
	blobs := w.git.blobs(ctx, ids)
	for i, path := range paths {
		if states[i].Kind != "" {
			continue
		}
		file := tree.files[path]
		blob, found := blobs[file.blob]
		if content, exact := checkedOut(blob, file.stamp.size); found && exact {
			states[i] = kept(State{Kind: File, Hash: hashOf(content), Mode: file.stamp.mode.Perm()}, content, w.store.put)
		} else {
			states[i] = unknown(errNotInGit)
		}
	}
	return states
}

// budget bounds the copying that one look does.
type budget struct{ files, bytes int64 }

func (b *budget) take(size int64) error {
	switch {
	case size > maxFileBytes:
		return nil // it is not copied
	case b.files == maxLookFiles || b.bytes+size > maxLookBytes:
		return errOverBudget
	}
	b.files, b.bytes = b.files+1, b.bytes+size
	return nil
}
