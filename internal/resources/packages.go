package resources

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/jsonx"
)

// lists holds a list for each kind. A nil list is absent, which is not the same as empty.
type lists struct {
	Skills     []string `json:"skills"`
	Templates  []string `json:"prompts"`
	Extensions []string `json:"extensions"`
	Themes     []string `json:"themes"`
}

func (ls lists) of(k kind) []string {
	return k.listedIn(config.Layer{Skills: ls.Skills, Prompts: ls.Templates, Extensions: ls.Extensions, Themes: ls.Themes})
}

// installedPackage is an entry of the "packages" setting that Pi has installed. We install nothing.
type installedPackage struct {
	Source   string `json:"source"`
	Autoload *bool  `json:"autoload"`
	lists

	dir, scope string
	manifest   *lists
	// adjustments come from a project's entry that only changes what the user's loads.
	adjustments lists
}

func (l *loader) findPackages() {
	claimed, adjustments := map[string]bool{}, map[string]lists{}
	for _, layer := range l.layers {
		for _, entry := range layer.Packages {
			pkg := installedPackage{scope: scopeOf(layer)}
			if jsonx.Unmarshal(entry, &pkg.Source) != nil && jsonx.Unmarshal(entry, &pkg) != nil || pkg.Source == "" {
				l.report(fmt.Errorf("%s: each of packages must be a source, or an object with one",
					filepath.Join(layer.Dir, "settings.json")))
				continue
			}
			identity := installPath(pkg.Source)
			if pkg.dir = filepath.Join(layer.Dir, identity); identity == "" {
				pkg.dir = l.env.Abs(layer.Dir, pkg.Source)
				identity = pkg.dir
			}
			switch {
			case claimed[identity]:
			case pkg.Autoload != nil && !*pkg.Autoload:
				adjustments[identity] = pkg.lists
			case !exists(pkg.dir):
				l.report(fmt.Errorf("the package at %s is not installed; Pi installs it when it starts", pkg.dir))
			default:
				claimed[identity], pkg.adjustments = true, adjustments[identity]
				pkg.manifest = l.manifest(pkg.dir)
				l.packages = append(l.packages, pkg)
			}
		}
	}
}

func (l *loader) manifest(dir string) *lists {
	var file struct {
		Pi *lists `json:"pi"`
	}
	if path := filepath.Join(dir, "package.json"); exists(path) {
		if err := config.ReadJSON(path, &file); err != nil {
			l.report(err)
		}
	}
	return file.Pi
}

// installPath returns where Pi keeps an npm or git package, below a settings directory, or "" for a local one.
func installPath(source string) string {
	withoutVersion := func(name string) string {
		if at := strings.LastIndexAny(name, "@#"); at > 0 {
			return name[:at]
		}
		return name
	}
	if name, ok := strings.CutPrefix(source, "npm:"); ok {
		return filepath.Join("npm", "node_modules", withoutVersion(name))
	}
	address, isGit := strings.CutPrefix(source, "git:")
	if _, rest, isURL := strings.Cut(source, "://"); isURL {
		address = rest
	} else if !isGit {
		return ""
	}
	if at := strings.IndexAny(address, "@/"); at >= 0 && address[at] == '@' {
		address = address[at+1:] // a user name
	}
	address = strings.TrimSuffix(withoutVersion(address), ".git")
	return filepath.Join("git", strings.Replace(address, ":", "/", 1))
}

// files returns what the package offers of one kind, narrowed by the settings.
func (p installedPackage) files(k kind) (files []string) {
	switch {
	case p.manifest != nil:
		paths, narrowing := splitRules(p.manifest.of(k))
		for _, path := range paths {
			files = append(files, narrowing.apply(collectAll(k, filepath.Join(p.dir, path)), p.dir)...)
		}
	case k == extensions && k.takes(p.dir, false, true):
		return []string{p.dir}
	default:
		files = collect(k, filepath.Join(p.dir, string(k)), true)
	}

	only, filter := splitRules(slices.Concat(p.of(k), p.adjustments.of(k)))
	if filter.only = only; p.of(k) != nil && len(p.of(k)) == 0 {
		filter.exclude = []string{"**"}
	}
	return filter.apply(files, p.dir)
}
