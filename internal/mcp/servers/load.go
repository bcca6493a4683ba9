package servers

import (
	"errors"
	"fmt"
	"path/filepath"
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
	var order []string
	merged, byLowerCase := map[string]*layers{}, map[string]*layers{}
	for _, path := range place.Files() {
		list, err := ReadList(path)
		if err != nil {
			problems = append(problems, err)
		}
		inProject := path == place.SharedFile() || path == place.OverrideFile()
		for _, entry := range list.Entries {
			if entry.Name == "" {
				problems = append(problems, errors.New(path+": an MCP server has no name, and is not loaded"))
				continue
			}
			l, lower := merged[entry.Name], strings.ToLower(entry.Name)
			if l == nil && !defines(entry.Value) {
				l = byLowerCase[lower] // it can only be meant for that one
			}
			if l == nil {
				l = &layers{fields: fields{}, source: path}
				order = append(order, entry.Name)
				merged[entry.Name] = l
				byLowerCase[lower] = l
			}
			if err := l.add(entry.Value, path, inProject); err != nil {
				problems = append(problems, entryError(path, entry.Name, err))
			}
		}
	}
	for _, name := range order {
		if l := merged[name]; !l.broken && !l.onlyAdjusts() {
			if server, err := l.server(name); err != nil {
				problems = append(problems, entryError(l.source, name, err))
			} else {
				all = append(all, server)
			}
		}
	}
	return all, problems
}

func entryError(path, name string, err error) error {
	return fmt.Errorf("%s: the MCP server %q is not loaded: %w", path, name, err)
}
