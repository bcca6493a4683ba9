package resources

import (
	"maps"
	"path/filepath"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
)

// FolderInstructions reads those of the project's folders that hold some paths, each folder before those in it. It
// leaves out the files of the system prompt, and those that are known.
func (s *Set) FolderInstructions(paths, known []string) ([]InstructionFile, []error) {
	if s.reader == nil {
		return nil, nil
	}
	r := &instructionReader{
		env: s.reader.env, trusted: s.reader.trusted, project: s.reader.project, seen: maps.Clone(s.reader.seen),
	}
	for _, path := range known {
		r.seen[safefile.RealPath(path)] = true
	}
	visited := map[string]bool{}
	for _, dir := range config.Ancestors(safefile.RealPath(s.workDir)) {
		visited[dir] = true
	}
	for _, path := range paths {
		for _, dir := range slices.Backward(config.Ancestors(safefile.RealPath(path))) {
			if visited[dir] || !within(r.project, dir) {
				continue
			}
			if !isDir(dir) || isForeign(filepath.Base(dir)) {
				break
			}
			visited[dir] = true
			r.readDir(dir)
		}
	}
	return r.files, r.problems
}

// isForeign knows the folders that hold other people's code, whose instructions nobody here has chosen.
func isForeign(name string) bool {
	return slices.Contains([]string{".git", "node_modules", "site-packages", "vendor"}, name)
}
