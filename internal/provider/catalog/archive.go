package catalog

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// PackageName is the npm package whose data the catalogue is made from.
const PackageName = "@earendil-works/pi-ai"

const (
	// Each limit is over twenty times what a release needs.
	maxUnpackedSize = 256 << 20
	maxDataSize     = 32 << 20

	packageFile  = "package/package.json"
	dataDir      = "package/dist/providers/data/"
	manifestFile = dataDir + ".manifest.json"
)

// Package is what the catalogue takes from a release's archive.
type Package struct {
	Release
	// Notes say what was left out that the user may miss.
	Notes  []string
	models map[string][]*llm.Model
}

// ReadPackage converts the archive that "npm pack" makes of a release. It writes no file.
func ReadPackage(archive io.Reader) (*Package, error) {
	files, err := unpack(archive)
	if err != nil {
		return nil, err
	}
	p := &Package{models: map[string][]*llm.Model{}}
	p.Release, err = identify(files)
	if err != nil {
		return nil, err
	}
	known := declared()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		id := strings.TrimSuffix(path.Base(name), ".json")
		switch {
		case name == packageFile || strings.HasPrefix(id, ".") || OnlyInPi(id):
		case !slices.ContainsFunc(known, func(provider Provider) bool { return provider.ID == id }):
			p.Notes = append(p.Notes,
				fmt.Sprintf("the provider %q, which this version of Archimedes does not know", id))
		default:
			if err := p.convert(id, files[name]); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// unpack returns package.json and the data files, by their paths.
func unpack(archive io.Reader) (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(archive)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the archive is empty")
	} else if err != nil {
		return nil, fmt.Errorf("it is not a .tgz archive: %w", err)
	}
	limited := &io.LimitedReader{R: unzipped, N: maxUnpackedSize}
	files, err := readData(tar.NewReader(limited))
	if err == nil {
		_, err = io.Copy(io.Discard, limited) // the checksum comes last
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("the archive unpacks to more than %d MB", maxUnpackedSize>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the archive is cut short")
	}
	return files, err
}

func readData(entries *tar.Reader) (map[string][]byte, error) {
	files, room := map[string][]byte{}, int64(maxDataSize)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		}
		name := path.Clean(entry.Name)
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("the archive holds a path that leads out of it: %.100q", entry.Name)
		}
		if isData, _ := path.Match(dataDir+"*.json", name); !isData && name != packageFile {
			continue
		}
		room -= entry.Size + int64(len(name))
		if room < 0 {
			return nil, fmt.Errorf("the archive holds more than %d MB of data about models", maxDataSize>>20)
		}
		files[name], err = io.ReadAll(entries)
		if err != nil {
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		}
	}
}

func identify(files map[string][]byte) (Release, error) {
	var about struct {
		Name        string    `json:"name"`
		Version     string    `json:"version"`
		GeneratedAt time.Time `json:"generatedAt"`
	}
	if jsonx.Unmarshal(files[packageFile], &about) != nil || about.Name != PackageName || !isName(about.Version) {
		return Release{}, errors.New("the archive is not the package " + PackageName)
	}
	version := about.Version
	if jsonx.Unmarshal(files[manifestFile], &about) != nil || about.GeneratedAt.IsZero() {
		return Release{}, fmt.Errorf("release %s has no dated %s, so this version of Archimedes cannot read it",
			version, manifestFile)
	}
	return Release{version, about.GeneratedAt}, nil
}

// convert takes a provider's file, which has the models by API and then by key. One odd model does not cost the rest.
func (p *Package) convert(provider string, file []byte) error {
	var byAPI map[string]map[string]jsonx.Value
	if jsonx.Unmarshal(file, &byAPI) != nil {
		return fmt.Errorf("%s.json of release %s is not a table of models that this version of Archimedes can read",
			provider, p.Version)
	}
	byID, odd := map[string]*llm.Model{}, 0
	for _, api := range slices.Sorted(maps.Keys(byAPI)) {
		for _, entry := range byAPI[api] {
			model, err := ParseModel(provider, entry)
			if err != nil {
				odd++
			} else if model != nil {
				byID[model.ID] = model
			}
		}
	}
	if odd > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%d of %s's models, which cannot be read", odd, provider))
	}
	p.models[provider] = slices.SortedFunc(maps.Values(byID), func(a, b *llm.Model) int {
		return cmp.Compare(a.ID, b.ID)
	})
	return nil
}

// ParseModel reads a model as Pi's catalogues have it, and returns nil for one that does not chat. The members that
// llm.Model lacks are dropped. Among them are the headers, in which Pi poses as other products.
func ParseModel(provider string, entry jsonx.Value) (*llm.Model, error) {
	var kind struct {
		Type string `json:"type"`
	}
	if err := jsonx.Unmarshal(entry, &kind); err != nil || kind.Type != "" && kind.Type != "chat" {
		return nil, err
	}
	model := new(llm.Model)
	if err := jsonx.Unmarshal(entry, model); err != nil {
		return nil, err
	}
	if !usable(model) || model.API == "" || model.Provider != provider {
		return nil, errors.New("the model is incomplete")
	}
	model.Name = cmp.Or(model.Name, model.ID)
	model.Input = slices.DeleteFunc(model.Input, func(kind llm.BlockType) bool {
		return kind != llm.BlockText && kind != llm.BlockImage
	})
	// Nearly every model repeats the size that holds when none is given.
	usual := llm.ImageSize{MaxWidth: 2000, MaxHeight: 2000, MaxBytes: 4608 << 10, JPEGQuality: 80}
	if model.InputLimits.Images.Resize == usual {
		model.InputLimits.Images.Resize = llm.ImageSize{}
	}
	return model, nil
}

func usable(model *llm.Model) bool {
	return isName(model.ID) && model.ContextWindow > 0 && model.MaxTokens > 0 &&
		(model.Compat == nil || model.Compat.Kind() == '{')
}

func isName(text string) bool { return text != "" && !strings.ContainsFunc(text, unicode.IsControl) }
