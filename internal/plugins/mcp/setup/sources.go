package setup

import (
	"fmt"
	"path/filepath"
	"slices"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
)

// source is another tool's file.
type source struct{ tool, path, listKey string }

// sources is in the order in which they claim a name.
func (p project) sources() []source {
	home := p.Env.Home()
	return slices.Compact([]source{ // the project may be the home directory
		{"Cursor", filepath.Join(home, ".cursor", "mcp.json"), usualKey},
		{"Cursor", filepath.Join(p.WorkDir, ".cursor", "mcp.json"), usualKey},
		{"Claude Code", filepath.Join(home, ".claude", "mcp.json"), usualKey},
		{"Claude Code", filepath.Join(home, ".claude.json"), usualKey},
		{"Claude Desktop", filepath.Join(home, ".claude", "claude_desktop_config.json"), usualKey},
		{"VS Code", filepath.Join(p.WorkDir, ".vscode", "mcp.json"), vsCodeKey},
	})
}

// read returns one entry for each name. Those that Claude Code keeps for this project outrank its general ones.
func (s source) read(workDir string) (entries []jsonx.Member, err error) {
	var top map[string]jsonx.Value
	if err := config.ReadJSON(s.path, &top); err != nil {
		return nil, err
	}
	lists := []jsonx.Value{top[s.listKey]}
	projects, _ := jsonx.Members(top["projects"])
	here := []string{workDir, safefile.RealPath(workDir)}
	for _, project := range projects {
		var own map[string]jsonx.Value
		if slices.Contains(here, filepath.Clean(project.Name)) && jsonx.Unmarshal(project.Value, &own) == nil {
			lists = append(lists, own[usualKey])
		}
	}
	places := map[string]int{}
	for _, list := range lists {
		members, ok := jsonx.Members(list)
		if !ok {
			return nil, fmt.Errorf("%s: %s must be an object, with a member for each server", s.path, s.listKey)
		}
		for _, member := range members {
			if at, repeated := places[member.Name]; repeated {
				entries[at] = member
			} else {
				places[member.Name] = len(entries)
				entries = append(entries, member)
			}
		}
	}
	if len(entries) > servers.MaxServers {
		return nil, fmt.Errorf("%s defines more than the limit of %d servers", s.path, servers.MaxServers)
	}
	return entries, nil
}

// plan returns what an import from some of the sources would do, and the entries that it would add.
func (p project) plan(paths []string, own servers.List) (preview *Preview, added []jsonx.Member, err error) {
	sources := p.sources()
	for _, path := range paths {
		if !slices.ContainsFunc(sources, func(s source) bool { return s.path == path }) {
			return nil, nil, fmt.Errorf("%s is not a file that servers are imported from", path)
		}
	}
	preview, claimed := &Preview{Sources: paths}, map[string]bool{}
	for _, from := range slices.DeleteFunc(sources, func(s source) bool { return !slices.Contains(paths, s.path) }) {
		members, err := from.read(p.WorkDir)
		if err != nil {
			return nil, nil, err
		}
		for _, member := range members {
			entry := Entry{Name: member.Name, Source: from.path, Fate: Skipped}
			value, notes := inputsAsVariables(member.Value)
			switch server, err := servers.ParseShared(member.Name, value); {
			case own.Has(member.Name):
				entry.Fate = Kept
			case member.Name == "":
				entry.Reason = "it has no name"
			case claimed[member.Name]:
				entry.Reason = "an earlier file has this name"
			case err != nil:
				entry.Reason = err.Error()
			default:
				entry.Fate = Added
				entry.Address = addressOf(server)
				entry.Notes = notes
				entry.Warnings = warningsOf(
					server, value,
				)
				claimed[member.Name] = true
				added = append(added, jsonx.Member{Name: member.Name, Value: value})
			}
			preview.Entries = append(preview.Entries, entry)
		}
	}
	if total := len(own.Entries) + len(added); total > servers.MaxServers {
		return nil, nil, fmt.Errorf(".mcp.json would have %d servers, and the limit is %d", total, servers.MaxServers)
	}
	return preview, added, nil
}
