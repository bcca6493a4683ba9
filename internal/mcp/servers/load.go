package servers

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"archimedes/internal/config"
	"archimedes/internal/environ"
	"archimedes/internal/jsonx"
)

const listKey = "mcpServers"

// maxServers bounds the processes that one file can start.
const maxServers = 1000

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

func (p Place) files() []string {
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

// file has the lists that people paste: the usual one, and VS Code's.
type file struct {
	Usual  jsonx.Value `json:"mcpServers,case:ignore"`
	VSCode jsonx.Value `json:"servers,case:ignore"`
}

// Load returns the servers in the order in which they are first defined. A broken file is left out. So is a server
// with a broken entry in any layer, since that entry may have been there to restrict it.
func Load(place Place) (all []*Server, problems []error) {
	var order []string
	merged := map[string]*layers{}
	for _, path := range place.files() {
		entries, err := readEntries(path)
		if err != nil {
			problems = append(problems, err)
		}
		inProject := path == place.SharedFile() || path == place.OverrideFile()
		for _, entry := range entries {
			if merged[entry.Name] == nil {
				order, merged[entry.Name] = append(order, entry.Name), &layers{fields: fields{}, source: path}
			}
			if err := merged[entry.Name].add(entry.Value, path, inProject); err != nil {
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

func readEntries(path string) (entries []jsonx.Member, err error) {
	var f file
	if err := config.ReadJSON(path, &f); err != nil {
		return nil, err
	}
	for _, list := range []jsonx.Value{f.VSCode, f.Usual} {
		members, ok := jsonx.Members(list)
		if !ok {
			return nil, fmt.Errorf("%s: %s must be an object, with a member for each server", path, listKey)
		}
		entries = append(entries, members...)
	}
	if len(entries) > maxServers {
		return nil, fmt.Errorf("%s defines more than the limit of %d servers", path, maxServers)
	}
	if slices.ContainsFunc(entries, func(entry jsonx.Member) bool { return entry.Name == "" }) {
		err = errors.New(path + ": an MCP server has no name, and is not loaded")
	}
	return slices.DeleteFunc(entries, func(entry jsonx.Member) bool { return entry.Name == "" }), err
}
