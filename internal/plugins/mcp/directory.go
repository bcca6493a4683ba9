package mcp

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
)

const (
	// maxDeclared and maxNameBytes are OpenAI's limits, which are the lowest. They hold for all providers, so that a
	// change of model changes no tool.
	maxDeclared  = 128
	maxNameBytes = 64
	// largeBytes of declarations are about 10,000 tokens in every request.
	largeBytes = 40_000
)

// directory is every tool that the model may reach, under one name each. It never changes once made.
type directory struct {
	sources  []source
	byServer map[string][]*remoteTool
	// byName has each tool's name and aliases.
	byName map[string]*remoteTool
	direct []*remoteTool

	// refused and crowdedOut were meant to be direct.
	refused    []string
	crowdedOut int
}

// source is an enabled server with its catalogue, which may be nil.
type source struct {
	member
	catalog *cache.Catalog
}

type remoteTool struct {
	*cache.Tool
	source *source
	// name is the model's name for it, and aliases are Pi's.
	name    string
	aliases []string
	// wanted says that the configuration makes it direct, and parameters are set if it is.
	wanted     bool
	parameters jsonx.Value
}

func (t *remoteTool) target() status.Target {
	return status.Target{Server: t.source.Name, Tool: t.Name}
}

// names are all by which a user may have meant it in a choice of tools.
func (t *remoteTool) names() []string {
	return []string{qualified(t.source.Name, t.Name), piSpelling(t.source.Name, t.Name), t.name}
}

func sourcesOf(members []member) (sources []source) {
	for _, m := range members {
		if m.live != nil {
			sources = append(sources, source{m, m.live.State().Catalog})
		}
	}
	return sources
}

// offered is never nil.
func (s *source) offered() *cache.Catalog { return cmp.Or(s.catalog, new(cache.Catalog)) }

func newDirectory(sources []source, taken []string, directByDefault bool, prefix servers.Prefix) *directory {
	count := 0
	for i := range sources {
		count += len(sources[i].offered().Tools)
	}
	d := &directory{sources: sources, byServer: map[string][]*remoteTool{}, byName: make(map[string]*remoteTool, 3*count)}
	var all, chosen, others []*remoteTool
	for i := range sources {
		s, tools := &sources[i], sources[i].offered().Tools
		seen := make(map[string]bool, len(tools))
		for at := range tools {
			listed := &tools[at]
			route := s.Route(listed.Name, directByDefault)
			if route == servers.Hidden || seen[listed.Name] {
				continue
			}
			t := &remoteTool{Tool: listed, source: s, wanted: route == servers.Direct}
			first := d.christen(t, cmp.Or(s.Prefix, prefix), taken)
			seen[t.Name] = true
			all = append(all, t)
			d.byServer[s.Name] = append(d.byServer[s.Name], t)
			switch {
			case !t.wanted || !first:
			case s.Route(t.Name, false) == servers.Direct:
				chosen = append(chosen, t)
			default:
				others = append(others, t)
			}
		}
	}
	// An exact spelling goes to its own tool before any looser one is given out.
	for _, spell := range []func(server, tool string) string{qualified, piSpelling} {
		for _, t := range all {
			if alias := spell(t.source.Name, t.Name); d.byName[alias] == nil {
				d.byName[alias] = t
				t.aliases = append(t.aliases, alias)
			}
		}
	}
	d.declare(append(chosen, others...), maxDeclared-len(taken))
	return d
}

// christen gives a tool a name that providers take and no other tool has. It reports false if another server or the
// agent itself had the first claim on the name that its prefix asks for.
func (d *directory) christen(t *remoteTool, prefix servers.Prefix, taken []string) (first bool) {
	t.name = legal(prefix.Name(t.source.Name, t.Name))
	holder := d.byName[t.name]
	first = (holder == nil || holder.source == t.source) && !slices.Contains(taken, t.name)
	if !first {
		t.name = legal(servers.Prefix("server").Name(t.source.Name, t.Name))
	}
	if len(t.name) > maxNameBytes || d.byName[t.name] != nil || slices.Contains(taken, t.name) {
		sum := sha256.Sum256([]byte(t.source.Name + "\x00" + t.Name))
		t.name = fmt.Sprintf("%.*s_%x", maxNameBytes-9, t.name, sum[:4])
	}
	d.byName[t.name] = t
	return first
}

func legal(name string) string {
	name = strings.Map(func(r rune) rune {
		if servers.IsNameRune(r) {
			return r
		}
		return '_'
	}, name)
	if strings.IndexAny(name, "-0123456789") == 0 {
		return "_" + name // for Gemini
	}
	return name
}

func qualified(server, tool string) string { return "mcp__" + server + "__" + tool }

func piSpelling(server, tool string) string {
	return strings.ReplaceAll(legal(qualified(server, tool)), "-", "_")
}

func (d *directory) declare(candidates []*remoteTool, room int) {
	for _, t := range candidates {
		if len(d.direct) >= room {
			d.crowdedOut++
			continue
		}
		parameters, err := declarable(t.Schema)
		if err != nil {
			d.refused = append(d.refused, fmt.Sprintf("%s (%v)", t.name, err))
			continue
		}
		t.parameters = parameters
		d.direct = append(d.direct, t)
	}
}

func (d *directory) hasPrompts() bool {
	return slices.ContainsFunc(d.sources, func(s source) bool { return len(s.offered().Prompts) > 0 })
}

type notice struct{ kind, text string }

func (d *directory) notices(ofSize bool) (notices []notice) {
	const remedy = "toolExposure in mcp.json, or /mcp, chooses which are direct."
	size := 0
	for _, t := range d.direct {
		size += len(t.name) + min(len(t.Description), maxDescriptionRunes) + len(t.parameters)
	}
	if d.crowdedOut > 0 {
		notices = append(notices, notice{"crowded", fmt.Sprintf(
			"Providers take %d tools at most, so some MCP tools are reached only through the mcp tool. %s",
			maxDeclared, remedy)})
	} else if ofSize && size > largeBytes {
		notices = append(notices, notice{"large", fmt.Sprintf(
			"%d direct MCP tools add about %d,000 tokens to each request. %s", len(d.direct), size/4000, remedy)})
	}
	if refused := strings.Join(d.refused, ", "); refused != "" {
		notices = append(notices, notice{
			refused, "Providers would refuse the schema, so only the mcp tool reaches " + refused,
		})
	}
	for _, s := range d.sources {
		if dropped := s.offered().Dropped; len(dropped) > 0 {
			text := fmt.Sprintf("The MCP server %s lists what cannot be used, which is left out: %s", s.Name,
				strings.Join(dropped, ", "))
			notices = append(notices, notice{text, text})
		}
	}
	return notices
}
