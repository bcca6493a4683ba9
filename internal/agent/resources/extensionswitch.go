package resources

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"archimedes/internal/agent/packages"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// SwitchExtension turns an extension on or off in the settings.json that it comes from, with the +path or -path that
// "pi config" writes. It takes effect with the next load.
func SwitchExtension(
	ctx context.Context, env environ.Env, agentDir, workDir string, e protocol.SourceInfo, on bool,
) error {
	dir := agentDir
	switch packages.Scope(e.Scope) {
	case packages.Temporary:
		return fmt.Errorf("%s comes from --extension, so no setting switches it", e.Path)
	case packages.Project:
		dir = config.ProjectDir(workDir)
	case packages.User:
	}
	return config.EditJSON(ctx, filepath.Join(dir, "settings.json"), 0o666, func(doc *config.Document) error {
		var layer config.Layer
		if err := doc.Decode(&layer); err != nil {
			return err
		}
		if e.Origin != "package" {
			return doc.Update(jsonx.MustMarshal(withRule(env, layer.Extensions, e.Path, dir, on)), string(extensions))
		}
		at := slices.IndexFunc(layer.Packages, func(value jsonx.Value) bool {
			entry, _ := packages.ParseEntry(value)
			return entry.Source.Text == e.Source
		})
		if at < 0 {
			return fmt.Errorf("the settings no longer list the package %s", e.Source)
		}
		entry, err := switchInPackage(env, layer.Packages[at], e, on)
		if err != nil {
			return err
		}
		layer.Packages[at] = entry
		return doc.Update(jsonx.MustMarshal(layer.Packages), "packages")
	})
}

func switchInPackage(env environ.Env, value jsonx.Value, e protocol.SourceInfo, on bool) (jsonx.Value, error) {
	entry, _ := packages.ParseEntry(value) // it has been found by its source
	if !entry.Filtered {
		value = jsonx.MustMarshal(map[string]string{"source": e.Source})
	}
	doc, err := config.ParseDocument(e.Source, value)
	if err != nil {
		return nil, err
	}
	var filters lists
	if err := doc.Decode(&filters); err != nil {
		return nil, err
	}
	manifest, _ := readManifest(e.BaseDir) // loading has reported it
	if on && !entry.Adjusts && filepath.Dir(e.Path) == e.BaseDir && manifest.Pi.absent() {
		// Pi loads a package that is a bare extension only if it has no filters.
		return jsonx.MustMarshal(e.Source), nil
	}
	if filters.Extensions != nil && len(filters.Extensions) == 0 && !entry.Adjusts {
		filters.Extensions = []string{"!*"} // the others stay off once the list is not empty
	}
	err = doc.Set(withRule(env, filters.Extensions, e.Path, e.BaseDir, on), string(extensions))
	return doc.Get(), err
}

// withRule ends a list with the one rule that names the file. Paths and globs stay, since they decide about others.
func withRule(env environ.Env, list []string, file, base string, on bool) []string {
	name, err := filepath.Rel(base, file)
	if err != nil {
		name = file
	}
	name = filepath.ToSlash(name)
	list = slices.DeleteFunc(list, func(entry string) bool {
		r := parseRule(env, entry)
		return r.sign == exclude && r.pattern == name || r.sign >= keep && r.matches(file, base)
	})
	if on {
		return append(list, "+"+name)
	}
	return append(list, "-"+name)
}
