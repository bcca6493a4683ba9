package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// maxPointerSize is that of the longest path.
const maxPointerSize = 4096

// Top returns the root of the work tree that holds dir, or "". It starts no process.
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Dirs returns a work tree's own directory of git's, and the one that it shares with others. They are not cleaned,
// since ".." may follow a link.
func Dirs(top string) (own, common string) {
	own = filepath.Join(top, ".git")
	if dir := pointer(own, ""); dir != "" {
		own = from(top, strings.TrimPrefix(dir, "gitdir: "))
	}
	return own, from(own, pointer(own, "commondir"))
}

// Branch returns the branch that is checked out, or "" if HEAD is detached. It seldom needs a process.
func (r Runner) Branch(ctx context.Context) (string, error) {
	if top := Top(r.dir); top != "" {
		own, _ := Dirs(top)
		name, attached := strings.CutPrefix(pointer(own, "HEAD"), "ref: refs/heads/")
		if attached && name != ".invalid" { // which stands there if a reftable holds the refs
			return name, nil
		}
	}
	name, err := r.Output(ctx, "branch", "--show-current")
	return strings.TrimSpace(name), err
}

// pointer returns the text of one of git's one-line files, or "".
func pointer(dir, name string) string {
	file := from(dir, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerSize {
		return ""
	}
	text, _ := os.ReadFile(file)
	return strings.TrimSpace(string(text))
}

func from(dir, path string) string {
	switch {
	case path == "":
		return dir
	case filepath.IsAbs(path):
		return path
	}
	return dir + string(filepath.Separator) + path
}
