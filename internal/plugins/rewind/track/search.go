package track

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/watch"
)

// maxLinkSearch bounds the search for a file's other names. docs/reference/rewind.md states it.
const maxLinkSearch = 20_000

// visitFiles visits the regular files below some directories, the nearest first, and reports whether those had fewer
// than limit entries. It does not enter a directory whose files are to be skipped.
func visitFiles(limit int, skip func(path string) bool, dirs []string, visit func(string, fs.DirEntry)) bool {
	visited := map[string]bool{}
	for queue := slices.Clone(dirs); len(queue) > 0 && limit > 0; queue = queue[1:] {
		dir := queue[0]
		if visited[dir] || skip(filepath.Join(dir, "file")) {
			continue
		}
		visited[dir] = true
		entries := firstEntries(dir, limit)
		limit -= len(entries)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() {
				queue = append(queue, path)
			} else if entry.Type().IsRegular() {
				visit(path, entry)
			}
		}
	}
	return limit > 0
}

func firstEntries(dir string, limit int) []fs.DirEntry {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(limit)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// followHardLinks puts a file's other names on record, since a change in place shows under all of them.
func (s *Step) followHardLinks(op watch.Op, path string) {
	id, links := linksOf(path)
	if links < 2 || s.scope.isDisposable(path) {
		return
	}
	project := s.tracker.project
	if s.scope.hardLinks == nil {
		s.scope.hardLinks = map[fileID][]string{}
		dirs := []string{filepath.Dir(path), project.Root}
		visitFiles(maxLinkSearch, s.scope.isDisposable, dirs, func(name string, _ fs.DirEntry) {
			if id, links := linksOf(name); links > 1 {
				s.scope.hardLinks[id] = append(s.scope.hardLinks[id], name)
			}
		})
	}
	found := 1
	for _, name := range s.scope.hardLinks[id] {
		if other, _ := linksOf(name); name == path || other != id {
			continue
		}
		found++
		if e, _ := s.follow(name, false); e != nil {
			s.tracker.store.KeepLarge(name, false)
			e.expected.chmod = e.expected.chmod || op == watch.Chmod
		}
	}
	if found < links {
		s.addGap("what changed under the other names of hard-linked files")
	}
}

// fileID is the same for all names of a file.
type fileID struct{ device, inode uint64 }
