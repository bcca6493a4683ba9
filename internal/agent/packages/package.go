package packages

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// Scope says whose a package is, in the words of protocol.SourceInfo.
type Scope string

// A temporary package is one that --extension names.
const (
	User      Scope = "user"
	Project   Scope = "project"
	Temporary Scope = "temporary"
)

// ScopeOf returns the scope of what a layer lists.
func ScopeOf(layer config.Layer) Scope {
	if layer.Project {
		return Project
	}
	return User
}

// Package is a source with its place on disk.
type Package struct {
	Source
	Scope Scope
	// Dir is where its files are or will be. That of a local package may be one file.
	Dir string
	// root is the npm project, or the directory of clones, that holds Dir.
	root string
}

// Locate places a source. The base is the directory of the settings that list it, and the agent directory for a
// temporary one.
func Locate(env environ.Env, source Source, scope Scope, base string) Package {
	p := Package{Source: source, Scope: scope}
	switch source.Kind {
	case Local:
		p.Dir = env.Abs(base, source.Name)
	case NPM:
		p.root = filepath.Join(base, "npm")
		if scope == Temporary {
			p.root = temporaryRoot(base, "npm", "")
		}
		p.Dir = filepath.Join(p.root, "node_modules", source.Name)
	case Git:
		p.root = filepath.Join(base, "git")
		p.Dir = filepath.Join(p.root, source.Name)
		if scope == Temporary {
			host, path, _ := strings.Cut(source.Name, "/")
			p.root = temporaryRoot(base, "git-"+host, strings.TrimSuffix(path+"@"+source.Version, "@"))
			p.Dir = filepath.Join(p.root, path)
		}
	}
	return p
}

func temporaryRoot(agentDir, group, key string) string {
	sum := sha256.Sum256([]byte(group + "-" + key))
	return filepath.Join(agentDir, "tmp", "extensions", group, hex.EncodeToString(sum[:4]))
}

// Identity is the same for two entries that mean one package, whatever their versions and scopes.
func (p Package) Identity() string {
	switch p.Kind {
	case NPM:
		return "npm:" + p.Name
	case Git:
		return "git:" + p.Name
	}
	return p.Dir
}

// ShortName is what people call the package.
func (p Package) ShortName() string {
	if p.Kind == NPM {
		return p.Name
	}
	return filepath.Base(p.Dir)
}

// Entry is an element of the "packages" setting, but for its filters.
type Entry struct {
	Source Source
	// Filtered says that it is an object.
	Filtered bool
	// Adjusts says that it loads nothing by itself: it decides about the files that its filters name.
	Adjusts bool
}

// ParseEntry reads a source, or an object with one.
func ParseEntry(value jsonx.Value) (Entry, error) {
	var object struct {
		Source   string `json:"source"`
		Autoload *bool  `json:"autoload"`
	}
	filtered := value.Kind() == '{'
	into := any(&object.Source)
	if filtered {
		into = &object
	}
	if jsonx.Unmarshal(value, into) != nil || object.Source == "" {
		return Entry{}, ErrBadEntry
	}
	source, err := Parse(object.Source)
	return Entry{Source: source, Filtered: filtered, Adjusts: !*cmp.Or(object.Autoload, new(true))}, err
}

// ErrBadEntry is the error for an element of "packages" that has the wrong shape.
var ErrBadEntry = errors.New("each of packages must be a source, or an object with a source and lists")
