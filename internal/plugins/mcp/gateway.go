package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	gatewayDescription = "Reach the tools and resources of MCP servers. With no arguments, shows the servers. " +
		"Find a tool with search, read its schema with describe, then call it with tool and args."
	gatewayParameters = `{"type":"object","properties":{` +
		`"search":{"type":"string","description":"Words for what a tool should do"},` +
		`"describe":{"type":"string","description":"A tool's name"},` +
		`"tool":{"type":"string","description":"The tool to call"},` +
		`"args":{"type":"object","description":"Its arguments","additionalProperties":true},` +
		`"server":{"type":"string","description":"Alone, lists a server's tools; else narrows to it"},` +
		`"connect":{"type":"string","description":"A server to connect to now"},` +
		`"resources":{"type":"string","description":"A server whose resources to list"},` +
		`"read":{"type":"string","description":"The URI of a resource of server"}}}`
	// maxRollBytes bounds the list of servers in the description, which every request pays for.
	maxRollBytes = 900
	maxFound     = 10
)

// request is a call of the gateway.
type request struct {
	Server    string      `json:"server,omitzero"`
	Tool      string      `json:"tool,omitzero"`
	Args      jsonx.Value `json:"args,omitzero"`
	Search    string      `json:"search,omitzero"`
	Describe  string      `json:"describe,omitzero"`
	Connect   string      `json:"connect,omitzero"`
	Resources string      `json:"resources,omitzero"`
	Read      string      `json:"read,omitzero"`
}

func (a *agent) gateway(d *directory) tool.Tool {
	return tool.Tool{
		Tool: llm.Tool{
			Name: status.ID, Description: gatewayDescription + roll(d.sources),
			Parameters: jsonx.Value(gatewayParameters),
		},
		// With this, Pi's pattern for all MCP tools, mcp__*, takes in the gateway.
		Aliases: []string{"mcp__"},
		Prepare: func(raw jsonx.Value) (jsonx.Value, error) {
			asked, err := readRequest(raw)
			return jsonx.MustMarshal(asked), err
		},
		EffectOf: func(raw jsonx.Value) tool.Effect {
			asked, _ := readRequest(raw) // Prepare refuses it
			if asked.Tool == "" {
				return tool.Reads
			}
			if t, err := a.find(asked.Server, asked.Tool); err == nil {
				return effectOf(t)
			}
			return tool.Mutates
		},
		Reaches: func(prepared jsonx.Value) []string {
			asked, _ := readRequest(prepared) // Prepare has checked it.
			return a.reaches(asked)
		},
		Run: a.serve,
	}
}

// roll names the servers from their configuration alone, so that it stays the same from request to request.
func roll(sources []source) string {
	var names, described []string
	for _, s := range sources {
		names = append(names, s.Name)
		described = append(described, s.Name)
		if s.Description != "" {
			described[len(described)-1] += " (" + brief(s.Description, 100) + ")"
		}
	}
	list := strings.Join(described, ", ")
	if len(list) > maxRollBytes {
		list = strings.Join(names, ", ")
	}
	if len(list) > maxRollBytes {
		list = list[:max(0, strings.LastIndex(list[:maxRollBytes], ", "))] + " and more"
	}
	return " Servers: " + list
}

// readRequest passes a tool's arguments on as they came, so that no number loses a digit. They may be an object, a
// string of one, or beside the tool's name.
func readRequest(raw jsonx.Value) (asked request, err error) {
	members, ok := jsonx.Members(raw)
	if !ok {
		return asked, errors.New("the arguments must be an object")
	}
	texts := map[string]*string{
		"server": &asked.Server, "tool": &asked.Tool, "search": &asked.Search, "describe": &asked.Describe,
		"connect": &asked.Connect, "resources": &asked.Resources, "read": &asked.Read,
	}
	strays := map[string]jsonx.Value{}
	for _, member := range members {
		switch text := texts[member.Name]; {
		case member.Name == "args" || member.Name == "arguments":
			asked.Args = member.Value
		case text == nil:
			strays[member.Name] = member.Value
		case jsonx.Unmarshal(member.Value, text) != nil:
			return request{}, fmt.Errorf("%s must be a string", member.Name)
		}
	}
	asked.Args = tool.Unwrap(asked.Args)
	switch {
	case asked.Tool == "":
		asked.Args = nil
	case slices.Contains([]string{"", "null", `""`, `"null"`}, string(asked.Args)):
		asked.Args = jsonx.MustMarshal(strays)
	case asked.Args.Kind() != '{':
		return request{}, errors.New("args must be a JSON object")
	}
	return asked, nil
}

func (a *agent) serve(ctx context.Context, call tool.Call) (tool.Result, error) {
	asked, err := readRequest(call.Args)
	if err != nil {
		return tool.Result{}, err
	}
	if asked.Tool != "" {
		return a.call(ctx, call, asked), nil
	}
	var m member
	server := cmp.Or(asked.Connect, asked.Resources, asked.Server)
	if server != "" {
		m, err = a.servers.enabledMember(server)
		if err != nil {
			return tool.Result{}, err
		}
		server = m.Name
	}
	var text string
	switch {
	case asked.Read != "":
		return a.read(ctx, server, asked.Read)
	case asked.Connect != "":
		text, err = a.list(ctx, m, true)
	case asked.Describe != "":
		text, err = a.describe(ctx, server, asked.Describe)
	case asked.Search != "":
		text = a.search(ctx, server, asked.Search)
	case asked.Resources != "":
		text, err = a.resources(ctx, m)
	case server != "":
		text, err = a.list(ctx, m, false)
	default:
		text = a.overview()
	}
	return tool.Result{
		Content: a.fit(llm.Content{llm.Text(text)}), Details: status.CallDetails.Encode(status.Target{Server: server}),
	}, err
}

func (a *agent) overview() string {
	var lines []string
	for _, s := range a.servers.currentState().Servers {
		if s.Phase != status.Disabled {
			lines = append(lines, statusLine(s, time.Now()))
			if s.Description != "" {
				lines = append(lines, "  "+brief(s.Description, 200))
			}
		}
	}
	return strings.Join(lines, "\n") + "\n\nA call connects to its server by itself."
}

func statusLine(s status.Server, now time.Time) string {
	line := s.Name + ": " + s.Summary(now)
	if s.Phase == status.Failed || s.Phase == status.NeedsAuth && !s.SignsIn {
		line += " · " + brief(s.Error, 300)
	} else if s.Phase == status.NeedsAuth {
		line += " · /mcp auth " + s.Name
	}
	return line
}

func (a *agent) list(ctx context.Context, m member, connect bool) (string, error) {
	if connect || m.live.State().Catalog == nil {
		if err := a.reach(ctx, m, func() error { return m.live.Connect(ctx) }); err != nil {
			return "", err
		}
	}
	tools := a.tools(m.Name)
	text := fmt.Sprintf("%s has %s.\n%s", m.Name, counted(len(tools), "tool"), toolLines(tools, 120))
	catalog := m.live.State().Catalog
	if len(catalog.Resources)+len(catalog.Templates) > 0 && showsResources(m) {
		text += "\nIt has resources too."
	}
	if catalog.Instructions != "" {
		text += fmt.Sprintf("\nIts instructions:\n%.*s", maxDescriptionRunes, catalog.Instructions)
	}
	return strings.TrimSpace(text), nil
}

func toolLines(tools []*remoteTool, descriptionRunes int) string {
	var lines strings.Builder
	for _, t := range tools {
		fmt.Fprintf(&lines, "- %s%s %s\n", t.name, signature(t.Schema), brief(t.Description, descriptionRunes))
	}
	return lines.String()
}

func (a *agent) search(ctx context.Context, server, query string) string {
	unknown := a.learn(ctx, server)
	found := rank(a.tools(server), query)
	if len(found) == 0 {
		return "No tool matches. Try other words, or list a server's tools." + unknown
	}
	text := strings.TrimSpace(toolLines(found[:min(len(found), maxFound)], 300))
	if len(found) > maxFound {
		text += fmt.Sprintf("\n%d more match less well.", len(found)-maxFound)
	}
	return text + unknown
}

func (a *agent) describe(ctx context.Context, server, name string) (string, error) {
	t, err := a.find(server, name)
	if err != nil {
		unknown := a.learn(ctx, server)
		t, err = a.find(server, name)
		if err != nil {
			return "", fmt.Errorf("%w%s", err, unknown)
		}
	}
	kind := "a tool"
	if t.ReadOnly {
		kind = "a read-only tool"
	}
	return fmt.Sprintf("%s is %s of %s.\n%s\n\nSchema of args: %s", t.name, kind, t.source.Name, t.Description,
		t.Schema), nil
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
