package view

import (
	"slices"
	"strings"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/term/editor"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
)

// tree is the panel's rows: the servers, the tools of those that are open, and the choices that are not saved.
type tree struct {
	rows    list.List[row]
	servers []status.Server
	tools   map[string][]*choice
	// opened is what the person chose for a server, and openedInSearch the same for one search, which opens those in
	// which it finds tools.
	opened, openedInSearch map[string]bool
	query                  *editor.Editor
	typing                 bool
}

// row is a server's unless it has a tool.
type row struct {
	server string
	tool   *choice
	open   bool
}

// choice is a tool, with whether it is wanted as a direct one.
type choice struct {
	status.Tool
	wanted bool
	// text is what a search looks at, from the first one on.
	text string
}

func (c *choice) unsaved() bool { return c.wanted != c.Direct }

func newTree() tree {
	t := tree{opened: map[string]bool{}, openedInSearch: map[string]bool{}, query: editor.New()}
	t.query.SingleLine, t.query.Placeholder = true, "Type to search servers and tools"
	t.rows.Aligned, t.rows.Empty = true, "Reading…"
	return t
}

func (t *tree) setServers(servers []status.Server) {
	t.servers = servers
	t.rebuild()
}

// setTools keeps the choices that are still not saved.
func (t *tree) setTools(listed map[string][]status.Tool) {
	before := t.tools
	t.tools = map[string][]*choice{}
	for server, tools := range listed {
		unsaved := map[string]bool{}
		for _, old := range before[server] {
			if old.unsaved() {
				unsaved[old.Name] = old.wanted
			}
		}
		for _, tool := range tools {
			wanted, chosen := unsaved[tool.Name]
			t.tools[server] = append(t.tools[server], &choice{Tool: tool, wanted: wanted || !chosen && tool.Direct})
		}
	}
	t.rebuild()
}

func (t *tree) words() []string { return strings.Fields(strings.ToLower(t.query.Text())) }

// rebuild leaves the cursor on its row, or else on that row's server.
func (t *tree) rebuild() {
	was, _ := t.rows.Selected()
	var rows []row
	words := t.words()
	for _, server := range t.servers {
		// The words that the server's name has need not be in a tool.
		name := strings.ToLower(server.Name)
		missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			return strings.Contains(name, word)
		})
		tools, open := t.tools[server.Name], t.opened[server.Name]
		if len(missing) > 0 {
			tools, open = matching(tools, missing), true
			if len(tools) == 0 {
				continue
			}
		}
		if chosen, ok := t.openedInSearch[server.Name]; ok {
			open = chosen
		}
		rows = append(rows, row{server: server.Name, open: open})
		for i := 0; open && i < len(tools); i++ {
			rows = append(rows, row{server: server.Name, tool: tools[i]})
		}
	}
	t.rows.SetItems(rows)
	if len(t.servers) > 0 {
		t.rows.Empty = "Nothing matches."
	}
	t.rows.Select(func(r row) bool { return r.server == was.server })
	t.rows.Select(func(r row) bool {
		return r.server == was.server && r.tool != nil && was.tool != nil && r.tool.Name == was.tool.Name
	})
}

func matching(tools []*choice, words []string) (found []*choice) {
	for _, tool := range tools {
		if tool.text == "" {
			tool.text = strings.ToLower(tool.Name + " " + tool.Description)
		}
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(tool.text, word) }) {
			found = append(found, tool)
		}
	}
	return found
}

// fold opens or closes a row's server.
func (t *tree) fold(r row) {
	open := r.tool == nil && !r.open
	if len(t.words()) > 0 {
		t.openedInSearch[r.server] = open
	} else {
		t.opened[r.server] = open
	}
	t.rebuild()
}

// toggle makes all of a server's tools direct unless they all are.
func (t *tree) toggle(r row) {
	tools := t.tools[r.server]
	if r.tool != nil {
		tools = []*choice{r.tool}
	}
	wanted := slices.ContainsFunc(tools, func(c *choice) bool { return !c.wanted })
	for _, tool := range tools {
		tool.wanted = wanted
	}
}

// tally counts the tools of a server that are wanted as direct ones, and those whose choice is not saved.
func (t *tree) tally(server string) (wanted, unsaved int) {
	for _, tool := range t.tools[server] {
		if tool.wanted {
			wanted++
		}
		if tool.unsaved() {
			unsaved++
		}
	}
	return wanted, unsaved
}

// changes has all the wanted tools of each server with a choice that is not saved.
func (t *tree) changes() map[string][]string {
	changes := map[string][]string{}
	for server, tools := range t.tools {
		if !slices.ContainsFunc(tools, (*choice).unsaved) {
			continue
		}
		changes[server] = []string{}
		for _, tool := range tools {
			if tool.wanted {
				changes[server] = append(changes[server], tool.Name)
			}
		}
	}
	return changes
}

// typeKey edits the search. Enter, and a move, give the letters back to the panel and keep what was found.
func (t *tree) typeKey(bindings *keys.Map, key keys.Key) {
	leaving := []keys.Action{keys.SelectConfirm, keys.SelectUp, keys.SelectDown, keys.SelectPageUp, keys.SelectPageDown}
	if slices.ContainsFunc(leaving, func(action keys.Action) bool { return bindings.Is(key, action) }) {
		t.typing = false
		t.rows.Key(bindings, key)
		return
	}
	before := t.query.Text()
	t.query.Key(bindings, key)
	if t.query.Text() != before {
		clear(t.openedInSearch)
		t.rebuild()
		t.rows.MoveTo(0)
	}
}

// endSearch reports whether there was one.
func (t *tree) endSearch() bool {
	searching := t.typing || !t.query.Empty()
	t.typing = false
	t.query.Clear()
	clear(t.openedInSearch)
	t.rebuild()
	return searching
}
