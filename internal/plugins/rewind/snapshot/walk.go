package snapshot

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"archimedes/internal/store/safefile"

	"golang.org/x/sync/errgroup"
)

var errHugeTree = errors.New("the project has more than 200,000 files")

// Tree is a work tree at one moment. Its paths are absolute, and it does not change once it is handed out.
type Tree struct {
	files map[string]*scannedFile
	dirs  map[string]bool
	// unseen has what was not looked at or into. Nothing is known of it, least of all that it is absent.
	unseen map[string]bool
}

// scannedFile is a file in a tree. Trees share it for as long as the file stays the same.
type scannedFile struct {
	stamp   stamp
	settled bool
	// Either git has the content as blob, or state says what was kept.
	blob  string
	state State
}

func (t *Tree) hides(path string) bool {
	for ; !isRoot(path); path = filepath.Dir(path) {
		if t.unseen[path] {
			return true
		}
	}
	return false
}

// hide puts more paths out of sight, and returns those of some files that are still in it.
func (t *Tree) hide(paths map[string]bool, files []string) []string {
	maps.Copy(t.unseen, paths)
	return slices.DeleteFunc(files, func(path string) bool {
		if t.hides(path) {
			delete(t.files, path)
		}
		return t.files[path] == nil
	})
}

// walker stamps every file of a tree, on several goroutines.
type walker struct {
	top     string
	skipped map[string]bool
	last    *Tree
	began   time.Time
	group   *errgroup.Group

	mu   sync.Mutex
	tree *Tree
	// fresh has the files that last does not vouch for. Their content is yet to be kept.
	fresh []string
}

func walk(
	ctx context.Context, top string, skipped map[string]bool, last *Tree,
) (tree *Tree, fresh []string, err error) {
	w := &walker{top: top, skipped: skipped, last: last, began: time.Now(), tree: &Tree{
		files: make(map[string]*scannedFile, len(last.files)), dirs: map[string]bool{}, unseen: map[string]bool{},
	}}
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	w.group.Go(func() error { return w.visit(ctx, top) })
	err = w.group.Wait()
	for path := range skipped {
		w.tree.unseen[path] = true
	}
	return w.tree, w.fresh, err
}

func (w *walker) visit(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	names, err := readNames(dir)
	if err != nil || dir != w.top && (slices.Contains(names, ".git") || Generated(filepath.Base(dir))) {
		return w.note(dir, stamp{}, false)
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		// A record could not spell a name that is not UTF-8.
		if name == ".git" || w.skipped[path] || safefile.IsTemporary(name) || !utf8.ValidString(name) {
			continue
		}
		found, failure := stampOf(path)
		if isMissing(failure) {
			continue
		}
		if err := w.note(path, found, failure == nil && found.mode&os.ModeIrregular == 0); err != nil {
			return err
		}
		if found.mode.IsDir() && !w.group.TryGo(func() error { return w.visit(ctx, path) }) {
			if err := w.visit(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) note(path string, found stamp, seen bool) error {
	known := w.last.files[path]
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case !seen:
		w.tree.unseen[path] = true
	case found.mode.IsDir():
		w.tree.dirs[path] = true
	case len(w.tree.files) == maxTreeFiles:
		return errHugeTree
	case known != nil && known.settled && known.stamp == found:
		w.tree.files[path] = known
	default:
		w.tree.files[path] = &scannedFile{stamp: found, settled: found.settled(w.began)}
		w.fresh = append(w.fresh, path)
	}
	return nil
}

// Generated reports whether a directory's name is that of one which holds only what a tool can make again.
func Generated(name string) bool {
	return slices.Contains([]string{
		"node_modules", "__pycache__", ".venv", ".tox", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo",
		".parcel-cache", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".dart_tool", ".zig-cache", ".cache", ".npm",
	}, name)
}

func readNames(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}
