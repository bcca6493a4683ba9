package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/environ"
	"archimedes/internal/protocol"
	"archimedes/internal/safefile"
)

// kind is a sort of resource. Its value is the name of its directory, and of its key in settings and manifests.
type kind string

const (
	skills     kind = "skills"
	templates  kind = "prompts"
	extensions kind = "extensions"
	themes     kind = "themes"
)

func (k kind) listedIn(layer config.Layer) []string {
	switch k {
	case skills:
		return layer.Skills
	case templates:
		return layer.Prompts
	case themes:
		return layer.Themes
	}
	return layer.Extensions
}

// discover returns the files of one kind, in the order in which they may claim a name.
func (l *loader) discover(k kind, explicit []string, onlyExplicit bool) (found []protocol.SourceInfo) {
	add := func(paths []string, from protocol.SourceInfo) {
		for _, from.Path = range paths {
			found = append(found, from)
		}
	}
	add(l.listed(k, l.workDir, explicit), protocol.SourceInfo{Source: "cli", Scope: "temporary", Origin: "top-level"})
	if onlyExplicit {
		return found
	}
	for _, layer := range l.layers {
		from := protocol.SourceInfo{Source: "local", Scope: scopeOf(layer), Origin: "top-level"}
		paths, rules := splitRules(k.listedIn(layer))
		add(rules.apply(l.listed(k, layer.Dir, paths), layer.Dir), from)

		from.Source, from.BaseDir = "auto", layer.Dir
		for _, dir := range l.conventionalDirs(k, layer) {
			add(rules.apply(collect(k, dir, k == skills), filepath.Dir(dir)), from)
		}
	}
	for _, pkg := range l.packages {
		add(pkg.files(k), protocol.SourceInfo{Source: pkg.Source, Scope: pkg.scope, Origin: "package", BaseDir: pkg.dir})
	}
	return found
}

// listed collects from paths that someone named, and so should hear about if they are missing.
func (l *loader) listed(k kind, base string, paths []string) (files []string) {
	for _, path := range paths {
		if path = l.env.Abs(base, path); !exists(path) && k != extensions && !isGlob(path) {
			l.report(fmt.Errorf("%s: %s does not exist", k, path))
		}
		files = append(files, collectAll(k, path)...)
	}
	return files
}

func (l *loader) conventionalDirs(k kind, layer config.Layer) []string {
	dirs := []string{filepath.Join(layer.Dir, string(k))}
	switch {
	case k != skills:
		return dirs
	case layer.Project:
		return append(dirs, sharedSkillDirs(l.env, l.workDir)...)
	}
	return append(dirs, filepath.Join(l.env.Home(), ".agents", "skills"))
}

// sharedSkillDirs returns a project's .agents/skills directories, up to the root of its repository.
func sharedSkillDirs(env environ.Env, workDir string) (dirs []string) {
	for _, dir := range config.Ancestors(workDir) {
		if dir != filepath.Clean(env.Home()) {
			dirs = append(dirs, filepath.Join(dir, ".agents", "skills"))
		}
		if exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return dirs
}

func scopeOf(layer config.Layer) string {
	if layer.Project {
		return "project"
	}
	return "user"
}

// collect returns the resources at a path: the file itself, or those in the directory and, if deep, below it.
func collect(k kind, root string, deep bool) (files []string) {
	if info, err := os.Stat(root); err != nil {
		return nil
	} else if !info.IsDir() {
		return []string{root}
	}
	visited := map[string]bool{} // symlinks may form a loop
	var walk func(dir string)
	walk = func(dir string) {
		if visited[safefile.RealPath(dir)] {
			return
		}
		visited[safefile.RealPath(dir)] = true
		children, _ := os.ReadDir(dir)
		if at := slices.IndexFunc(children, func(c os.DirEntry) bool { return isSkillFile(c.Name()) }); k == skills && at >= 0 {
			files = append(files, filepath.Join(dir, children[at].Name()))
			return
		}
		for _, child := range children {
			path := filepath.Join(dir, child.Name())
			info, err := os.Stat(path)
			switch {
			case err != nil || strings.HasPrefix(child.Name(), ".") || child.Name() == "node_modules":
			case k.takes(path, info.IsDir(), dir == root):
				files = append(files, path)
			case info.IsDir() && deep:
				walk(path)
			}
		}
	}
	walk(root)
	return files
}

// takes reports whether a directory's child is a resource by itself.
func (k kind) takes(path string, isDir, atTop bool) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if k == themes {
		return !isDir && extension == ".json"
	}
	if k == extensions {
		return isDir || extension == ".ts" || extension == ".js"
	}
	return !isDir && extension == ".md" && (k == templates || atTop)
}

func isSkillFile(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") }

// loadNamed reads files, of which read may decline some with a nameless result. The first keeps a shared name.
func loadNamed[T any](l *loader, files []protocol.SourceInfo, read func(protocol.SourceInfo) (T, string, error)) (loaded []T) {
	owners, seen := map[string]string{}, map[string]bool{}
	for _, file := range files {
		path := safefile.RealPath(file.Path)
		if seen[path] {
			continue
		}
		seen[path] = true
		resource, name, err := read(file)
		switch {
		case err != nil:
			l.report(err)
		case owners[name] != "":
			l.report(fmt.Errorf("%s is not loaded: %s has the name %q too", file.Path, owners[name], name))
		case name != "":
			owners[name], loaded = file.Path, append(loaded, resource)
		}
	}
	return loaded
}
