package resources

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// rules narrow a list of files.
type rules struct {
	// only, unless it is empty, must match.
	only []string
	// These are written "!glob", "+path" and "-path". Each outranks those before it.
	exclude, keep, drop []string
}

// splitRules separates the rules of a list from its paths and globs.
func splitRules(entries []string) (paths []string, r rules) {
	for _, entry := range entries {
		switch {
		case entry == "":
		case entry[0] == '!':
			r.exclude = append(r.exclude, entry[1:])
		case entry[0] == '+':
			r.keep = append(r.keep, entry[1:])
		case entry[0] == '-':
			r.drop = append(r.drop, entry[1:])
		default:
			paths = append(paths, entry)
		}
	}
	return paths, r
}

func (r rules) apply(files []string, base string) []string {
	return slices.DeleteFunc(files, func(file string) bool {
		in := func(patterns []string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, file, base) })
		}
		unwanted := len(r.only) > 0 && !in(r.only) || in(r.exclude)
		return in(r.drop) || unwanted && !in(r.keep)
	})
}

// matches tries a pattern on a file's name and paths, and on those of its directory if it is a skill's.
func matches(pattern, file, base string) bool {
	pattern = filepath.ToSlash(filepath.Clean(pattern))
	relative, _ := filepath.Rel(base, file)
	for _, name := range []string{relative, filepath.Base(file), file} {
		if ok, _ := doublestar.Match(pattern, filepath.ToSlash(name)); ok {
			return true
		}
	}
	return isSkillFile(file) && matches(pattern, filepath.Dir(file), base)
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?") }

// collectAll returns the resources at or below a path, which may be a glob.
func collectAll(k kind, path string) (files []string) {
	if !isGlob(path) {
		return collect(k, path, true)
	}
	paths, _ := doublestar.FilepathGlob(path, doublestar.WithNoFollow())
	for _, path := range paths {
		files = append(files, collect(k, path, true)...)
	}
	return files
}
