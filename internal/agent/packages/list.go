package packages

import (
	"context"
	"path/filepath"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// List is the "packages" setting of the user's or a project's settings.json.
type List struct {
	Env   environ.Env
	Scope Scope
	// Dir holds the file.
	Dir string
}

// Listed is an entry with its package.
type Listed struct {
	Package
	Filtered, Adjusts bool
}

// Read leaves out the entries that have the wrong shape.
func (l List) Read() (listed []Listed, err error) {
	var file listFile
	err = config.ReadJSON(l.path(), &file)
	for _, value := range file.Packages {
		if entry, err := ParseEntry(value); err == nil {
			listed = append(listed, Listed{l.locate(entry.Source), entry.Filtered, entry.Adjusts})
		}
	}
	return listed, err
}

// Add lists a package. One that is listed already gets the new source, and keeps its place and its filters.
func (l List) Add(ctx context.Context, p Package) error {
	text := p.Text
	if p.Kind == Local {
		text = p.Dir
		if relative, err := filepath.Rel(l.Dir, p.Dir); err == nil {
			text = relative
		}
	}
	return l.edit(ctx, func(entries []jsonx.Value) ([]jsonx.Value, error) {
		at := slices.IndexFunc(entries, l.means(p))
		switch {
		case at < 0:
			return append(entries, jsonx.MustMarshal(text)), nil
		case entries[at].Kind() != '{':
			entries[at] = jsonx.MustMarshal(text)
			return entries, nil
		}
		entry, err := config.ParseDocument(l.path(), entries[at])
		if err == nil {
			err = entry.Set(text, "source")
			entries[at] = entry.Get()
		}
		return entries, err
	})
}

// Delete takes a package out, however it is spelt.
func (l List) Delete(ctx context.Context, p Package) error {
	return l.edit(ctx, func(entries []jsonx.Value) ([]jsonx.Value, error) {
		return slices.DeleteFunc(entries, l.means(p)), nil
	})
}

type listFile struct {
	Packages []jsonx.Value `json:"packages"`
}

func (l List) path() string { return filepath.Join(l.Dir, "settings.json") }

func (l List) locate(source Source) Package { return Locate(l.Env, source, l.Scope, l.Dir) }

func (l List) means(p Package) func(jsonx.Value) bool {
	return func(value jsonx.Value) bool {
		entry, err := ParseEntry(value)
		return err == nil && l.locate(entry.Source).Identity() == p.Identity()
	}
}

func (l List) edit(ctx context.Context, change func([]jsonx.Value) ([]jsonx.Value, error)) error {
	return config.EditJSON(ctx, l.path(), 0o666, func(doc *config.Document) error {
		var file listFile
		if err := doc.Decode(&file); err != nil {
			return err
		}
		entries, err := change(file.Packages)
		if err != nil {
			return err
		}
		return doc.Update(jsonx.MustMarshal(entries), "packages")
	})
}
