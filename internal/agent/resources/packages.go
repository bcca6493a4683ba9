package resources

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// lists holds a list for each kind. A nil list is absent, which is not the same as empty.
type lists struct {
	Skills     []string `json:"skills"`
	Templates  []string `json:"prompts"`
	Extensions []string `json:"extensions"`
	Themes     []string `json:"themes"`
}

func (ls lists) of(k kind) []string {
	layer := config.Layer{Skills: ls.Skills, Prompts: ls.Templates, Extensions: ls.Extensions, Themes: ls.Themes}
	return k.listedIn(layer)
}

func (ls lists) absent() bool {
	return ls.Skills == nil && ls.Templates == nil && ls.Extensions == nil && ls.Themes == nil
}

// installedPackage is an entry of the "packages" setting that Pi has installed. We install nothing.
type installedPackage struct {
	Source   string `json:"source"`
	Autoload *bool  `json:"autoload"`
	lists

	// identity is the same for all spellings and versions of a source.
	identity, dir, scope string
	manifest             lists
}

// onlyAdjusts reports whether the entry decides just about the files that it names.
func (p *installedPackage) onlyAdjusts() bool { return p.Autoload != nil && !*p.Autoload }

func (l *loader) findPackages() {
	declared := l.declaredPackages()
	claimed := map[string]bool{}
	for i, pkg := range declared {
		if claimed[pkg.identity] {
			continue
		}
		claimed[pkg.identity] = !pkg.onlyAdjusts()
		// A project adjusts the user's copy.
		same := func(p installedPackage) bool { return p.identity == pkg.identity }
		if at := slices.IndexFunc(declared[i+1:], same); at >= 0 && pkg.onlyAdjusts() {
			pkg.dir = declared[i+1+at].dir
		}
		switch {
		case exists(pkg.dir):
			pkg.manifest = l.manifest(pkg.dir)
			l.packages = append(l.packages, pkg)
		case pkg.identity == pkg.dir:
			l.report(fmt.Errorf("packages: %s does not exist", pkg.dir))
		default:
			l.report(fmt.Errorf("the package at %s is not installed; Pi installs it when it starts", pkg.dir))
		}
	}
}

func (l *loader) declaredPackages() (declared []installedPackage) {
	for _, layer := range l.layers {
		for _, entry := range layer.Packages {
			pkg := installedPackage{scope: scopeOf(layer)}
			if jsonx.Unmarshal(entry, &pkg.Source) != nil && jsonx.Unmarshal(entry, &pkg) != nil || pkg.Source == "" {
				l.report(fmt.Errorf("%s: each of packages must be a source, or an object with a source and lists",
					filepath.Join(layer.Dir, "settings.json")))
				continue
			}
			pkg.identity = installPath(pkg.Source)
			if pkg.identity != "" {
				pkg.dir = filepath.Join(layer.Dir, pkg.identity)
			} else {
				pkg.dir = l.env.Abs(layer.Dir, pkg.Source)
				pkg.identity = pkg.dir
			}
			declared = append(declared, pkg)
		}
	}
	return declared
}

func (l *loader) manifest(dir string) lists {
	var file struct {
		Pi lists `json:"pi"`
	}
	if path := filepath.Join(dir, "package.json"); exists(path) {
		if err := config.ReadJSON(path, &file); err != nil {
			l.report(err)
		}
	}
	return file.Pi
}

// candidates returns what the package offers of one kind, with the settings' verdict on each.
func (p *installedPackage) candidates(env environ.Env, k kind) (found []Found) {
	filter := parseRules(env, p.of(k))
	none := p.of(k) != nil && len(filter) == 0
	for _, file := range p.offers(env, k) {
		enabled, decided := !none && filter.allow(file, p.dir), true
		if p.onlyAdjusts() {
			enabled, decided = filter.lastWord(file, p.dir)
		}
		if decided {
			source := protocol.SourceInfo{Path: file, Source: p.Source, Scope: p.scope, Origin: "package", BaseDir: p.dir}
			found = append(found, Found{source, enabled})
		}
	}
	return found
}

func (p *installedPackage) offers(env environ.Env, k kind) (files []string) {
	if p.manifest.absent() {
		if k == extensions && (k.takes(p.dir, false) || isExtensionDir(p.dir)) {
			return collect(k, p.dir, layout{})
		}
		return collect(k, filepath.Join(p.dir, string(k)), layout{})
	}
	entries, narrowing := splitRules(env, p.manifest.of(k))
	for _, entry := range entries {
		for _, match := range glob(p.dir, entry) {
			files = append(files, collect(k, match, layout{})...)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !narrowing.allow(file, p.dir) })
}

// glob expands a manifest's entry. Its wildcards find nothing that is hidden, and dir is no part of the pattern.
func glob(dir, entry string) (paths []string) {
	if !isGlob(entry) {
		return []string{filepath.Join(dir, entry)}
	}
	base, pattern := doublestar.SplitPattern(path.Clean(entry))
	matches, _ := doublestar.Glob(os.DirFS(filepath.Join(dir, base)), pattern, doublestar.WithNoFollow())
	slices.Sort(matches)
	for _, match := range matches {
		if !strings.Contains("/"+match, "/.") {
			paths = append(paths, filepath.Join(dir, base, match))
		}
	}
	return paths
}
