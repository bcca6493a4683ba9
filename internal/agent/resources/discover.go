package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/packages"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/protocol"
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

// Found is a file that has a resource's place, whether or not it loads.
type Found struct {
	protocol.SourceInfo
	// Enabled is false where a rule in the settings leaves it out.
	Enabled bool
}

// FindSkills returns the layers' skill files, in the order in which they may claim a name.
func FindSkills(env environ.Env, workDir string, layers []config.Layer) []Found {
	return newLoader(env, workDir, layers).find(skills, nil, false)
}

// FindTemplates is FindSkills for prompt templates.
func FindTemplates(env environ.Env, workDir string, layers []config.Layer) []Found {
	return newLoader(env, workDir, layers).find(templates, nil, false)
}

func (l *loader) discover(k kind, explicit []string, onlyExplicit bool) (files []protocol.SourceInfo) {
	for _, file := range l.find(k, explicit, onlyExplicit) {
		if file.Enabled {
			files = append(files, file.SourceInfo)
		}
	}
	return files
}

// find returns the files of one kind, in the order in which they may claim a name. The first list to have a file
// decides about it, so a project can switch one of the user's off.
func (l *loader) find(k kind, explicit []string, onlyExplicit bool) (files []Found) {
	cli := protocol.SourceInfo{Source: "cli", Scope: "temporary", Origin: "top-level"}
	found := judge(l.listed(k, l.workDir, explicit), cli, nil, "")
	for _, pkg := range l.explicit {
		found = append(found, judge(pkg.offers(l.env, k), cli, nil, "")...)
	}
	if !onlyExplicit {
		for _, layer := range l.layers {
			found = append(found, l.inLayer(k, layer)...)
		}
		for _, pkg := range l.packages {
			found = append(found, pkg.candidates(l.env, k)...)
		}
		for _, layer := range l.layers {
			found = append(found, l.inClaudeDirs(k, layer)...)
		}
	}
	seen := map[string]bool{}
	for _, file := range found {
		identity := safefile.RealPath(file.Path)
		if !seen[identity] {
			files = append(files, file)
		}
		seen[identity] = true
	}
	return files
}

func judge(paths []string, from protocol.SourceInfo, filter rules, base string) (found []Found) {
	for _, from.Path = range paths {
		found = append(found, Found{from, filter.allow(from.Path, base)})
	}
	return found
}

// inLayer returns what a layer's settings list, and then what lies in its usual directories.
func (l *loader) inLayer(k kind, layer config.Layer) []Found {
	unsigned, signed := splitRules(l.env, k.listedIn(layer))
	var paths []string
	narrowing := slices.Clone(signed)
	for _, entry := range unsigned {
		if isGlob(entry) {
			narrowing = append(narrowing, parseRule(l.env, entry))
		} else if !strings.HasPrefix(entry, "builtin:") {
			paths = append(paths, entry)
		}
	}
	if len(paths) == 0 && len(narrowing) > len(signed) {
		l.report(fmt.Errorf("%s: %s only narrows the paths beside it, and there are none: list a directory", k,
			unsigned[0]))
	}
	from := protocol.SourceInfo{Source: "local", Scope: string(packages.ScopeOf(layer)), Origin: "top-level"}
	found := judge(l.listed(k, layer.Dir, paths), from, narrowing, layer.Dir)

	addDir := func(base string, where layout) {
		from.Source, from.BaseDir = "auto", base
		found = append(found, judge(collect(k, filepath.Join(base, string(k)), where), from, signed, base)...)
	}
	addDir(layer.Dir, layout{flat: k != skills})
	switch {
	case k != skills:
	case layer.Project:
		for _, dir := range projectDirs(l.env, l.workDir, ".agents", "skills") {
			addDir(dir, layout{shared: true})
		}
	case l.env.Home() != "":
		addDir(filepath.Join(l.env.Home(), ".agents"), layout{shared: true})
	}
	return found
}

// listed collects from paths that someone named, and so should hear about if they are of no use.
func (l *loader) listed(k kind, base string, paths []string) (files []string) {
	for _, path := range paths {
		path = l.env.Abs(base, path)
		switch info, err := os.Stat(path); {
		case err != nil:
			l.report(fmt.Errorf("%s: %s does not exist", k, path))
		case !info.IsDir() && !k.takes(path):
			l.report(fmt.Errorf("%s: %s is not loaded: its name does not end in %s", k, path, k.suffix()))
		case !info.IsDir():
			l.named[path] = true
		}
		files = append(files, collect(k, path, layout{})...)
	}
	return files
}

// projectDirs returns a project's directories of a name that have a folder, up to the root of its repository.
func projectDirs(env environ.Env, workDir, name, folder string) (dirs []string) {
	for _, dir := range config.Ancestors(workDir) {
		if exists(filepath.Join(dir, name, folder)) && !sameFile(dir, env.Home()) {
			dirs = append(dirs, filepath.Join(dir, name))
		}
		if exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return dirs
}

// loadNamed reads files, of which read may decline some with a nameless result. The first keeps a shared name.
func loadNamed[T any](
	l *loader, files []protocol.SourceInfo, read func(protocol.SourceInfo) (T, string, error),
) (loaded []T) {
	owners := map[string]string{}
	for _, file := range files {
		resource, name, err := read(file)
		switch {
		case err != nil:
			l.report(err)
		case owners[name] != "" && IsClaudes(file): // people keep a copy for each program
		case owners[name] != "":
			l.report(fmt.Errorf("%s is not loaded: %s has the name %q too", file.Path, owners[name], name))
		case name != "":
			owners[name], loaded = file.Path, append(loaded, resource)
		}
	}
	return loaded
}
