package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/packages"
	"archimedes/internal/store/safefile"
	"archimedes/protocol"
)

// ownPackage is the name of the package that brings our plugins into Pi.
const ownPackage = "archimedes-pi"

// Extension is one of Pi's TypeScript extensions.
type Extension struct {
	// Path is the entry file.
	Path string
	// Name is the file's, the folder's or the package's. No other in the set has it.
	Name string
	// Source, Scope, Origin and BaseDir are those of protocol.SourceInfo.
	Source, Scope, Origin, BaseDir string
	// Enabled is false where a rule in the settings leaves it out.
	Enabled bool
}

// SourceInfo says where the extension comes from.
func (e Extension) SourceInfo() protocol.SourceInfo {
	return protocol.SourceInfo{Path: e.Path, Source: e.Source, Scope: e.Scope, Origin: e.Origin, BaseDir: e.BaseDir}
}

// Describe is for clients. The failure is "" unless it does not run.
func (e Extension) Describe(failure string) protocol.Extension {
	return protocol.Extension{Name: e.Name, SourceInfo: e.SourceInfo(), Enabled: e.Enabled, Error: failure}
}

func (l *loader) extensions(onlyExplicit bool) (list []Extension) {
	found := slices.DeleteFunc(l.find(extensions, nil, onlyExplicit), func(f Found) bool { return isOurs(f.Path) })
	taken := map[string]bool{}
	for _, file := range found {
		plain := l.extensionName(file.Path, found)
		name := plain
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", plain, n)
		}
		taken[name] = true
		list = append(list, Extension{
			Path: file.Path, Name: name, Enabled: file.Enabled,
			Source: file.Source, Scope: file.Scope, Origin: file.Origin, BaseDir: file.BaseDir,
		})
	}
	return list
}

// isOurs goes by the manifest, because the package may be installed, unpacked, linked to or named file by file.
func isOurs(entry string) bool {
	dir := filepath.Dir(safefile.RealPath(entry))
	if filepath.Base(dir) != string(extensions) {
		return false
	}
	manifest, _ := readManifest(filepath.Dir(dir)) // one that cannot be read is not ours
	return manifest.Name == ownPackage
}

// extensionName is the package's for its only extension, and has the package's in front for one of several.
func (l *loader) extensionName(entry string, all []Found) string {
	for _, pkg := range slices.Concat(l.explicit, l.packages) {
		inside := func(file Found) bool { return strings.HasPrefix(file.Path, pkg.Dir+string(filepath.Separator)) }
		if !slices.ContainsFunc(all, func(file Found) bool { return file.Path == entry && inside(file) }) {
			continue
		}
		name := pkg.ShortName()
		if pkg.Kind == packages.Local && pkg.manifest.Name != "" {
			name = pkg.manifest.Name
		}
		if slices.ContainsFunc(all, func(file Found) bool { return file.Path != entry && inside(file) }) {
			name += "/" + entryName(entry)
		}
		return name
	}
	return entryName(entry)
}

// entryName is the name of a file without its ending, or that of its folder where the file's says nothing.
func entryName(entry string) string {
	name := strings.TrimSuffix(filepath.Base(entry), filepath.Ext(entry))
	for slices.Contains([]string{"index", "main", "extension", "src", "dist", "lib", "build"}, name) {
		entry = filepath.Dir(entry)
		if filepath.Base(entry) == string(extensions) {
			break
		}
		name = filepath.Base(entry)
	}
	return name
}

// entriesOf returns the entry files of a folder that is an extension: those that its manifest lists, or its index.
func entriesOf(dir string) (entries []string) {
	manifest, _ := readManifest(dir) // Pi too goes on to the index
	for _, listed := range manifest.Pi.Extensions {
		path := filepath.Join(dir, listed)
		if isDir(path) {
			entries = append(entries, indexOf(path)...)
		} else if exists(path) {
			entries = append(entries, path)
		}
	}
	if len(entries) == 0 {
		return indexOf(dir)
	}
	return entries
}

func indexOf(dir string) []string {
	for _, name := range []string{"index.ts", "index.js"} {
		if path := filepath.Join(dir, name); exists(path) {
			return []string{path}
		}
	}
	return nil
}

// collectExtensions returns a file whatever its name, a folder's own entries, or else those one level down.
func collectExtensions(root string) (entries []string) {
	info, err := os.Stat(root)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		return []string{root}
	}
	if own := entriesOf(root); len(own) > 0 {
		return own
	}
	children, _ := os.ReadDir(root)
	for _, child := range children {
		path := filepath.Join(root, child.Name())
		switch ending := strings.ToLower(filepath.Ext(path)); {
		case isPassedOver(child.Name()) || !exists(path):
		case isDir(path):
			entries = append(entries, entriesOf(path)...)
		case ending == ".ts" || ending == ".js":
			entries = append(entries, path)
		}
	}
	return entries
}
