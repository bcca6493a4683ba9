// Package walk lists a directory tree as Git sees it, in a fixed order and on several cores.
package walk

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"archimedes/internal/sys/environ"
)

// Entry is a file or directory.
type Entry struct {
	// Path starts below the root, and has slashes on every system.
	Path           string
	IsDir, Regular bool
	// Err is set for a directory that could not be listed.
	Err error
}

// Tree yields what lies below root, depth first and by name, until ctx ends. It leaves out .git and what ignore
// files exclude, and does not follow symlinks. A root that is itself ignored is free of the rules from above it.
func Tree(ctx context.Context, pool *Pool, env environ.Env, root string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		w := walker{pool: pool, global: globalRules(env), rootLength: len(slashed(root)), yield: yield}
		top := w.list(root, w.inherited(root))
		if top.err != nil && !yield(Entry{Path: ".", IsDir: true, Err: top.err}) {
			return
		}
		w.visit(ctx, top)
	}
}

type walker struct {
	pool       *Pool
	global     []rule
	rootLength int
	yield      func(Entry) bool
}

type listing struct {
	dir     string
	entries []os.DirEntry
	ignores *ignores
	err     error
}

func (w *walker) visit(ctx context.Context, l listing) bool {
	below := make([]func() listing, len(l.entries))
	for i, entry := range l.entries {
		if entry.IsDir() {
			below[i] = Ahead(w.pool, func() listing { return w.list(filepath.Join(l.dir, entry.Name()), l.ignores) })
		}
	}
	prefix := slashed(l.dir)[w.rootLength:]
	for i, entry := range l.entries {
		var inner listing
		if entry.IsDir() {
			inner, below[i] = below[i](), nil
		}
		found := Entry{
			Path: prefix + entry.Name(), IsDir: entry.IsDir(), Regular: entry.Type().IsRegular(), Err: inner.err,
		}
		if ctx.Err() != nil || !w.yield(found) || entry.IsDir() && !w.visit(ctx, inner) {
			return false
		}
	}
	return true
}

func (w *walker) list(dir string, outer *ignores) listing {
	entries, err := os.ReadDir(dir)
	ignores := w.enter(dir, outer, func(name string) bool {
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name })
	})
	prefix := slashed(dir)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() == ".git" || ignores.exclude(prefix+entry.Name(), entry.IsDir())
	})
	return listing{dir, entries, ignores, err}
}

// enter returns the rules that hold inside a directory. A repository starts afresh.
func (w *walker) enter(dir string, outer *ignores, has func(name string) bool) *ignores {
	var rules []rule
	if has(".git") {
		outer, rules = nil, slices.Concat(w.global, readRules(filepath.Join(dir, ".git", "info", "exclude")))
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		if has(name) {
			rules = append(rules, readRules(filepath.Join(dir, name))...)
		}
	}
	if len(rules) == 0 {
		return outer
	}
	return &ignores{dir: slashed(dir), rules: rules, outer: outer}
}

// inherited returns the rules from the top of root's repository down to its parent.
func (w *walker) inherited(root string) *ignores {
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	dirs := []string{root}
	for !has(dirs[0], ".git") {
		parent := filepath.Dir(dirs[0])
		if parent == dirs[0] {
			return nil
		}
		dirs = slices.Insert(dirs, 0, parent)
	}
	var rules *ignores
	for i, dir := range dirs[:len(dirs)-1] {
		rules = w.enter(dir, rules, func(name string) bool { return has(dir, name) })
		if rules.exclude(filepath.ToSlash(dirs[i+1]), true) {
			return nil
		}
	}
	return rules
}

// slashed returns a directory with slashes, and one at its end.
func slashed(dir string) string {
	dir = filepath.ToSlash(dir)
	if dir[len(dir)-1] != '/' {
		return dir + "/"
	}
	return dir
}
