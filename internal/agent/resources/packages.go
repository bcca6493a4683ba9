package resources

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/agent/packages"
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

// manifest is a package.json.
type manifest struct {
	Name string `json:"name"`
	Main string `json:"main"`
	Pi   lists  `json:"pi"`
}

// readManifest takes a missing file for an empty one.
func readManifest(dir string) (m manifest, err error) {
	if path := filepath.Join(dir, "package.json"); exists(path) {
		err = config.ReadJSON(path, &m)
	}
	return m, err
}

// installedPackage is an entry of the "packages" setting, or what --extension names.
type installedPackage struct {
	packages.Package
	entry    packages.Entry
	scope    packages.Scope
	filters  lists
	manifest manifest
}

func (l *loader) findPackages() {
	declared := l.declaredPackages()
	claimed := map[string]bool{}
	for i, pkg := range declared {
		if claimed[pkg.Identity()] {
			continue
		}
		claimed[pkg.Identity()] = !pkg.entry.Adjusts
		// A project adjusts the user's copy.
		same := func(p installedPackage) bool { return p.Identity() == pkg.Identity() }
		if at := slices.IndexFunc(declared[i+1:], same); at >= 0 && pkg.entry.Adjusts {
			pkg.Package = declared[i+1+at].Package
		}
		if l.open(&pkg, "packages") {
			l.packages = append(l.packages, pkg)
		}
	}
}

func (l *loader) declaredPackages() (declared []installedPackage) {
	for _, layer := range l.layers {
		for _, value := range layer.Packages {
			entry, err := packages.ParseEntry(value)
			pkg := installedPackage{entry: entry, scope: packages.ScopeOf(layer)}
			if entry.Filtered && jsonx.Unmarshal(value, &pkg.filters) != nil {
				err = packages.ErrBadEntry
			}
			if err != nil {
				l.report(fmt.Errorf("%s: %w", filepath.Join(layer.Dir, "settings.json"), err))
				continue
			}
			pkg.Package = packages.Locate(l.env, entry.Source, pkg.scope, layer.Dir)
			declared = append(declared, pkg)
		}
	}
	return declared
}

// addExplicit takes in what --extension names, which may bring skills, templates and themes too.
func (l *loader) addExplicit(agentDir string, sources []string) {
	for _, text := range sources {
		source, err := packages.Parse(text)
		if err != nil {
			l.report(fmt.Errorf("--extension: %w", err))
			continue
		}
		pkg := installedPackage{Package: packages.Locate(l.env, source, packages.Temporary, agentDir)}
		if l.open(&pkg, "--extension") {
			l.explicit = append(l.explicit, pkg)
		}
	}
}

// open reads the manifest of a package, and reports whether the package is there.
func (l *loader) open(pkg *installedPackage, listedIn string) (ok bool) {
	switch {
	case pkg.Installed():
	case pkg.Kind == packages.Local:
		l.report(fmt.Errorf("%s: %s does not exist", listedIn, pkg.Dir))
		return false
	default:
		if !slices.Contains(l.missing, pkg.Package) {
			l.missing = append(l.missing, pkg.Package)
		}
		return false
	}
	var err error
	pkg.manifest, err = readManifest(pkg.Dir)
	if err != nil {
		l.report(err)
	}
	return true
}

// candidates returns what the package offers of one kind, with the settings' verdict on each.
func (p *installedPackage) candidates(env environ.Env, k kind) (found []Found) {
	filter := parseRules(env, p.filters.of(k))
	none := p.filters.of(k) != nil && len(filter) == 0
	from := protocol.SourceInfo{Source: p.entry.Source.Text, Scope: string(p.scope), Origin: "package", BaseDir: p.Dir}
	for _, from.Path = range p.offers(env, k) {
		if from.Path == p.Dir {
			from.BaseDir = filepath.Dir(p.Dir)
		}
		enabled, decided := !none && filter.allow(from.Path, from.BaseDir), true
		if p.entry.Adjusts {
			enabled, decided = filter.lastWord(from.Path, from.BaseDir)
		}
		if decided {
			found = append(found, Found{from, enabled})
		}
	}
	return found
}

func (p *installedPackage) offers(env environ.Env, k kind) (files []string) {
	if k == extensions && p.isBareExtension() {
		return p.bareEntry()
	}
	if p.manifest.Pi.absent() {
		return collect(k, filepath.Join(p.Dir, string(k)), layout{})
	}
	entries, narrowing := splitRules(env, p.manifest.Pi.of(k))
	for _, entry := range entries {
		for _, match := range glob(p.Dir, entry) {
			files = append(files, collect(k, match, layout{})...)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !narrowing.allow(file, p.Dir) })
}

// isBareExtension reports whether a local path has nothing of a package, and so is an extension itself.
func (p *installedPackage) isBareExtension() bool {
	has := func(k kind) bool { return exists(filepath.Join(p.Dir, string(k))) }
	return p.Kind == packages.Local && p.manifest.Pi.absent() &&
		!slices.ContainsFunc([]kind{extensions, skills, templates, themes}, has)
}

func (p *installedPackage) bareEntry() []string {
	if main := filepath.Join(p.Dir, p.manifest.Main); main != p.Dir && indexOf(p.Dir) == nil && exists(main) {
		return collectExtensions(main)
	}
	return collectExtensions(p.Dir)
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
