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

const scanTimeout = 5 * time.Second

var (
	errSlow        = errors.New("looking through the project takes more than 5 s")
	errManyChanges = errors.New("a command changed more than 5,000 files")
	errOverBudget  = errors.New("more than 5,000 files or 128 MiB had to be copied at once")
	errNotInGit    = errors.New("git does not have its former bytes")
)

// Scanner finds what changes in a project, by whomever, where a command's calls cannot be watched. It compares the
// files' stamps, not git's opinion of them. Git, if the project has it, says which directories are ignored, and stands
// in for the copies of the files that were clean at the first scan. It is safe for concurrent use.
type Scanner struct {
	git   Repo
	root  string
	store *Store
	own   []string

	mu   sync.Mutex
	last *Tree
	// gaveUp spares every later command the wait for a tree that is too large.
	gaveUp error
}

// NewScanner scans the project at root, but for the agent's own files and directories.
func NewScanner(root string, git Repo, store *Store, own ...string) *Scanner {
	return &Scanner{git: git, root: root, store: store, own: own, last: &Tree{}}
}

// Skips reports whether a scan has left out any of the project.
func (s *Scanner) Skips(tree *Tree) bool {
	for path := range tree.unseen {
		if !slices.Contains(s.own, path) {
			return true
		}
	}
	return false
}

// Scan returns the tree as it is, having copied the files that changed since the last scan.
func (s *Scanner) Scan(ctx context.Context) (*Tree, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gaveUp != nil {
		return nil, s.gaveUp
	}
	ctx, cancel := context.WithTimeoutCause(ctx, scanTimeout, errSlow)
	defer cancel()
	tree, err := s.scan(ctx)
	if err == nil {
		s.last = tree
		return tree, nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	if errors.Is(err, errSlow) || errors.Is(err, errHugeTree) {
		s.gaveUp = err
	}
	return nil, err
}

func (s *Scanner) scan(ctx context.Context) (*Tree, error) {
	skipped, err := s.git.ignoredDirs(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range s.own {
		skipped[path] = true
	}
	tree, fresh, err := walk(ctx, s.root, skipped, s.last)
	if err != nil {
		return nil, err
	}
	if s.last.files != nil && slices.ContainsFunc(fresh, func(path string) bool { return s.last.files[path] == nil }) {
		// Another agent's build may have made ignored files since git was asked. They would never be seen again.
		ignored, err := s.git.ignoredDirs(ctx)
		if err != nil {
			return nil, err
		}
		fresh = tree.hide(ignored, fresh)
	}
	// Git is asked after the walk, so a file that changes in between has a stamp that is out of date.
	var blobs map[string]string
	if s.last.files == nil || len(fresh) > maxScanFiles {
		blobs, err = s.git.clean(ctx)
		if err != nil {
			return nil, err
		}
	}
	// The small files come first, so that a few large ones cannot use up the budget.
	slices.SortFunc(fresh, func(a, b string) int {
		return cmp.Compare(tree.files[a].stamp.size, tree.files[b].stamp.size)
	})
	var spent budget
	for _, path := range fresh {
		file := tree.files[path]
		blob := blobs[path]
		if blob != "" && file.stamp.size <= maxFileBytes && file.settled && file.stamp.mode.IsRegular() {
			file.blob = blob
		} else if err := spent.take(file.stamp.size); err != nil {
			file.state = unknown(err)
		} else {
			state, content := read(path, file.stamp)
			file.state = kept(state, content, s.store.put)
		}
	}
	return tree, nil
}

// Between returns the changes from one scan to a later one, by path.
func (s *Scanner) Between(ctx context.Context, before, after *Tree) ([]Change, error) {
	paths := differing(before, after)
	if len(paths) > maxScanFiles {
		return nil, errManyChanges
	}
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	was, is := s.states(ctx, before, paths), s.states(ctx, after, paths)
	var changes []Change
	for i, path := range paths {
		if after.files[path] == nil && after.hides(path) {
			is[i] = s.store.Keep(path)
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
		remaining++
		if was.stamp != is.stamp || was.state.Known() && is.state.Known() && !was.state.Same(is.state) {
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
func (s *Scanner) states(ctx context.Context, tree *Tree, paths []string) []State {
	states := make([]State, len(paths))
	var ids []string
	var spent budget
	for i, path := range paths {
		if file := tree.files[path]; file == nil {
			states[i] = absent(path, func(dir string) bool { return dir == s.root || tree.dirs[dir] })
		} else if file.blob == "" {
			states[i] = file.state
		} else if err := spent.take(file.stamp.size); err != nil {
			states[i] = unknown(err)
		} else {
			ids = append(ids, file.blob)
		}
	}
	blobs, _ := s.git.blobs(ctx, ids) // those that are missing become unknown
	for i, path := range paths {
		if states[i].Kind != "" {
			continue
		}
		file := tree.files[path]
		blob, found := blobs[file.blob]
		if content, exact := checkedOut(blob, file.stamp.size); found && exact {
			state := State{Kind: File, Hash: hashOf(content), Mode: file.stamp.mode.Perm()}
			states[i] = kept(state, content, s.store.put)
		} else {
			states[i] = unknown(errNotInGit)
		}
	}
	return states
}

// budget bounds the copying that one scan does.
type budget struct{ files, bytes int64 }

func (b *budget) take(size int64) error {
	switch {
	case size > maxFileBytes:
		return nil // it is not copied
	case b.files == maxScanFiles || b.bytes+size > maxScanBytes:
		return errOverBudget
	}
	b.files, b.bytes = b.files+1, b.bytes+size
	return nil
}
