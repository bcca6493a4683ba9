package catalog

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	// format is the version of the layout of the files, which the built-in and the stored ones share.
	format    = 1
	indexName = "index.json"
)

// Release names a release of Pi's provider library.
type Release struct {
	Version string `json:"version"`
	// Date is when its facts were gathered.
	Date time.Time `json:"date"`
}

func (r Release) String() string {
	return fmt.Sprintf("pi-ai %s of %s", r.Version, r.Date.UTC().Format("2 January 2006"))
}

func (r Release) replaces(other Release) bool {
	return r.Date.After(other.Date) || r.Date.Equal(other.Date) && r.Version != other.Version
}

// route is the way to a model.
type route struct {
	API     llm.API `json:"api"`
	BaseURL string  `json:"baseUrl"`
}

func routeOf(model *llm.Model) route { return route{model.API, model.BaseURL} }

// index is what start-up reads of a release.
type index struct {
	Format int `json:"format"`
	Release
	// Providers has the route of the default model of each provider that has a table.
	Providers map[string]route `json:"providers"`
}

// tables are an index and a file for each provider, which holds the models in groups by their route.
type tables struct {
	index
	files fs.FS
}

func openTables(files fs.FS) (*tables, error) {
	t := &tables{files: files}
	if err := t.read(indexName, &t.index); err != nil {
		return nil, err
	}
	if t.Format != format {
		return nil, fmt.Errorf("it has format %d, and this version of Archimedes reads format %d", t.Format, format)
	}
	return t, nil
}

func (t *tables) read(name string, v any) error {
	content, err := fs.ReadFile(t.files, name)
	if err == nil {
		err = jsonx.Unmarshal(content, v)
	}
	if err != nil {
		return fmt.Errorf("%s: %v", name, err) //nolint:errorlint // a missing table must not pass for a missing store
	}
	return nil
}

func (t *tables) models(provider string) (models []*llm.Model, err error) {
	if _, listed := t.Providers[provider]; !listed {
		return nil, nil
	}
	var groups []struct {
		route
		Models []*llm.Model `json:"models"`
	}
	if err := t.read(provider+".json", &groups); err != nil {
		return nil, err
	}
	for _, group := range groups {
		for _, model := range group.Models {
			if model == nil || !usable(model) {
				return nil, fmt.Errorf("%s.json holds an incomplete model", provider)
			}
			model.Provider, model.API, model.BaseURL = provider, group.API, group.BaseURL
		}
		models = append(models, group.Models...)
	}
	return models, nil
}

// Files returns the package's index and tables, by their names.
func (p *Package) Files() map[string][]byte {
	files := map[string][]byte{}
	contents := index{Format: format, Release: p.Release, Providers: map[string]route{}}
	for _, provider := range declared() {
		if models := p.models[provider.ID]; len(models) > 0 {
			usual := slices.IndexFunc(models, func(model *llm.Model) bool { return model.ID == provider.Default })
			contents.Providers[provider.ID] = routeOf(models[max(0, usual)])
			files[provider.ID+".json"] = encodeTable(models)
		}
	}
	text := jsonx.MustMarshal(contents)
	_ = text.Indent() // it is valid
	files[indexName] = append(text, '\n')
	return files
}

// encodeTable puts each model on a line of its own, so that an update reads well as a diff.
func encodeTable(models []*llm.Model) []byte {
	var routes []route
	rows := map[route][][]byte{}
	for _, model := range models {
		way := routeOf(model)
		if rows[way] == nil {
			routes = append(routes, way)
		}
		members, _ := jsonx.Members(jsonx.MustMarshal(model))
		rows[way] = append(rows[way], jsonx.Object(slices.DeleteFunc(members, func(member jsonx.Member) bool {
			return member.Name == "provider" || member.Name == "api" || member.Name == "baseUrl"
		})))
	}
	var groups [][]byte
	for _, way := range routes {
		groups = append(groups, fmt.Appendf(nil, "{\"api\":%s,\"baseUrl\":%s,\"models\":[\n%s\n]}",
			jsonx.MustMarshal(way.API), jsonx.MustMarshal(way.BaseURL), bytes.Join(rows[way], []byte(",\n"))))
	}
	return fmt.Appendf(nil, "[%s]\n", bytes.Join(groups, []byte(",\n")))
}
