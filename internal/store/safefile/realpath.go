package safefile

import (
	"os"
	"path/filepath"
)

const maxSymlinks = 40

// RealPath resolves the symlinks in an absolute path, whose last elements need not exist. A dangling link
// resolves to the file that writing through it would create.
func RealPath(path string) string {
	if hasNoLinks(path) {
		return path
	}
	missing := ""
	for links := 0; links < maxSymlinks; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(RealPath(parent), target)
			}
			path = target
			links++
			continue
		}
		if parent == path {
			break
		}
		path, missing = parent, filepath.Join(filepath.Base(path), missing)
	}
	return filepath.Join(path, missing)
}
