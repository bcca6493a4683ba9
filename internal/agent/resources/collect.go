package resources

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
)

// layout says which files below a directory are resources. Its zero value is that of a directory in a list.
type layout struct {
	// flat leaves subdirectories out.
	flat bool
	// shared is for .agents/skills, where other programs keep Markdown of their own at the top.
	shared bool
}

// collect returns the resources at a path: the file itself, or those in the directory.
func collect(k kind, root string, where layout) (files []string) {
	if k == extensions {
		return collectExtensions(root)
	}
	if info, err := os.Stat(root); err != nil {
		return nil
	} else if !info.IsDir() && k.takes(root) {
		return []string{root}
	}
	visited := map[string]bool{} // symlinks may form a loop
	var walk func(dir string)
	walk = func(dir string) {
		identity := safefile.RealPath(dir)
		if visited[identity] {
			return
		}
		visited[identity] = true
		children, _ := os.ReadDir(dir)
		isSkill := func(c os.DirEntry) bool { return IsSkillFile(c.Name()) }
		if at := slices.IndexFunc(children, isSkill); k == skills && at >= 0 {
			files = append(files, filepath.Join(dir, children[at].Name()))
			return
		}
		takesLoose := k != skills || where.shared != (dir == root)
		for _, child := range children {
			path := filepath.Join(dir, child.Name())
			info, err := os.Stat(path)
			switch {
			case err != nil || isPassedOver(child.Name()):
			case takesLoose && !info.IsDir() && k.takes(path):
				files = append(files, path)
			case info.IsDir() && !where.flat:
				walk(path)
			}
		}
	}
	walk(root)
	return files
}

func isPassedOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// takes reports whether a file has the name of a resource. An extension that is named may have any.
func (k kind) takes(file string) bool {
	return k == extensions || strings.ToLower(filepath.Ext(file)) == k.suffix()
}

func (k kind) suffix() string {
	if k == themes {
		return ".json"
	}
	return ".md"
}

// IsSkillFile tells the SKILL.md of a folder from a loose file.
func IsSkillFile(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") }
