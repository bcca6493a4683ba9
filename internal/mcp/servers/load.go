package servers

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
)

// Place is where definitions are looked for.
type Place struct {
	Env               environ.Env
	AgentDir, WorkDir string
	// Trusted lets the project's two files count.
	Trusted bool
}

// UserFile is the user's file that Pi reads too.
func (p Place) UserFile() string { return filepath.Join(p.AgentDir, "mcp.json") }

// SharedFile is the project's file that is meant to be committed.
func (p Place) SharedFile() string { return filepath.Join(p.WorkDir, ".mcp.json") }

// OverrideFile outranks all others.
func (p Place) OverrideFile() string { return filepath.Join(config.ProjectDir(p.WorkDir), "mcp.json") }

func (p Place) inProject(path string) bool { return path == p.SharedFile() || path == p.OverrideFile() }

// Edits reports whether a file is the user's or the project's, and not one that other programs share.
func (p Place) Edits(path string) bool { return path == p.UserFile() || p.inProject(path) }

// Files returns those that count, from the lowest to the highest.
func (p Place) Files() []string {
	home := p.Env.Home()
	files := []string{
		filepath.Join(home, ".config", "mcp", "mcp.json"), filepath.Join(home, ".agents", "mcp.json"),
		filepath.Join(home, ".agents", "mcp", "mcp.json"), p.UserFile(),
	}
	if p.Trusted {
		files = append(files, p.SharedFile(), p.OverrideFile())
	}
	return files
}

// Load returns the servers in the order in which they are first defined. A broken file is left out. So is a server
// with a broken entry in any layer, since that entry may have been there to restrict it.
func Load(place Place) (all []*Server, problems []error) {
	found := gather(place)
	problems = found.problems
	for _, name := range found.order {
		if l := found.byName[name]; !l.broken && !l.onlyAdjusts() {
			if server, err := l.server(name); err != nil {
				problems = append(problems, entryError(l.source, name, err))
			} else {
				all = append(all, server)
			}
		}
	}
	return all, problems
}

// gathered is the entries of all files, by server.
type gathered struct {
	order    []string
	byName   map[string]*layers
	problems []error
}

func gather(place Place) gathered {
	g, byLowerCase := gathered{byName: map[string]*layers{}}, map[string]*layers{}
	own, ownErr := readSwitches(place)
	for _, path := range place.Files() {
		list, err := ReadList(path)
		if err != nil {
			g.problems = append(g.problems, err)
		}
		for _, entry := range list.Entries {
			if entry.Name == "" {
				g.problems = append(g.problems, errors.New(path+": an MCP server has no name, and is not loaded"))
				continue
			}
			l, lower := g.byName[entry.Name], strings.ToLower(entry.Name)
			if l == nil && !defines(entry.Value) {
				l = byLowerCase[lower] // it can only be meant for that one
			}
			if l == nil {
				l = &layers{fields: fields{}, source: path}
				g.order = append(g.order, entry.Name)
				g.byName[entry.Name] = l
				byLowerCase[lower] = l
			}
			err := l.addEntry(place, path, entry, own.Files[path][entry.Name])
			if err == nil && ownErr != nil && !place.piReads(path) {
				l.broken, err = true, ownErr // it may be switched off there
			}
			if err != nil {
				g.problems = append(g.problems, entryError(path, entry.Name, err))
			}
		}
	}
	return g
}

// layersOf has no entries for an unknown name.
func (g gathered) layersOf(name string) *layers { return cmp.Or(g.byName[name], &layers{}) }

// deciding returns the highest entry that defines a server or has one of the keys.
func (g gathered) deciding(name, keys string) (origin, bool) {
	for _, o := range slices.Backward(g.layersOf(name).origins) {
		if o.own.defines() || o.has(keys) {
			return o, true
		}
	}
	return origin{}, false
}

func entryError(path, name string, err error) error {
	return fmt.Errorf("%s: the MCP server %q is not loaded: %w", path, name, err)
}
