package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/mcp/cache"
)

// learnPatience is how long a search waits for servers whose tools are not yet known.
const learnPatience = 10 * time.Second

// tools returns those that the agent may reach, of one server or, for "", of all.
func (a *agent) tools(server string) (tools []*remoteTool) {
	d := a.servers.currentDirectory()
	for _, s := range d.sources {
		if server == "" || s.Name == server {
			tools = append(tools, d.byServer[s.Name]...)
		}
	}
	return slices.DeleteFunc(tools, a.excludes)
}

func (a *agent) excludes(t *remoteTool) bool { return a.host.Excludes(t.names()...) }

// find takes the model's name for a tool, Pi's, or the server's own. server may be "".
func (a *agent) find(server, name string) (*remoteTool, error) {
	d := a.servers.currentDirectory()
	var found []*remoteTool
	for _, s := range d.sources {
		if at := slices.IndexFunc(d.byServer[s.Name], func(t *remoteTool) bool { return t.Name == name }); at >= 0 &&
			(server == "" || server == s.Name) {
			found = append(found, d.byServer[s.Name][at])
		}
	}
	if t := d.byName[name]; t != nil && (server == "" || found == nil && t.source.Name == server) {
		found = []*remoteTool{t}
	}
	found = slices.DeleteFunc(found, a.excludes)
	switch len(found) {
	case 0:
		message := fmt.Sprintf("there is no MCP tool %q", name)
		if similar := rank(a.tools(server), name); len(similar) > 0 {
			message += "; similar ones are " + namesOf(similar[:min(len(similar), 5)])
		}
		return nil, errors.New(message)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("several servers have a tool %q; say which: %s", name, namesOf(found))
}

func namesOf(tools []*remoteTool) string {
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	return strings.Join(names, ", ")
}

// owner returns the server that a call is for, even if its tools are not yet known.
func (a *agent) owner(ctx context.Context, asked request) (member, error) {
	if asked.Server != "" {
		return a.servers.enabledMember(asked.Server)
	}
	t, err := a.find("", asked.Tool)
	if err == nil {
		return t.source.member, nil
	}
	for _, s := range a.servers.currentDirectory().sources {
		if s.catalog == nil && s.prefixes(asked.Tool) {
			return s.member, nil
		}
	}
	unknown := a.learn(ctx, "")
	t, err = a.find("", asked.Tool)
	if err != nil {
		return member{}, fmt.Errorf("%w%s", err, unknown)
	}
	return t.source.member, nil
}

// prefixes reports whether the name of a tool starts with the server's.
func (s source) prefixes(name string) bool {
	name = strings.TrimPrefix(name, "mcp__")
	return strings.HasPrefix(strings.ReplaceAll(name, "-", "_"), strings.ReplaceAll(s.Name, "-", "_")+"_")
}

// reaches returns the "server/tool" that a call of the gateway is for. While that is not known, it returns all that
// the call may turn out to be for. A server's resources count as its tool "resources".
func (a *agent) reaches(asked request) (names []string) {
	sources := slices.Clone(a.servers.currentDirectory().sources)
	if server := cmp.Or(asked.Server, asked.Resources); server != "" {
		m, err := a.servers.enabledMember(server)
		sources = slices.DeleteFunc(sources, func(s source) bool { return err != nil || s.Name != m.Name })
	}
	if asked.Tool == "" {
		for _, s := range sources {
			if asked.Read != "" || asked.Resources != "" {
				names = append(names, s.Name+"/resources")
			}
		}
		return names
	}
	if t, err := a.find(asked.Server, asked.Tool); err == nil {
		return []string{t.source.Name + "/" + t.Name}
	}
	if asked.Server == "" {
		sources = slices.DeleteFunc(sources, func(s source) bool { return s.catalog != nil })
		if at := slices.IndexFunc(sources, func(s source) bool { return s.prefixes(asked.Tool) }); at >= 0 {
			sources = sources[at : at+1]
		}
	}
	for _, s := range sources {
		for name, more := asked.Tool, true; more; _, name, more = strings.Cut(name, "_") { // less any prefix
			names = append(names, s.Name+"/"+name)
		}
	}
	return names
}

// learn waits a little for the servers, or the one, whose tools are not known. It returns a paragraph about those that
// still are not, or "".
func (a *agent) learn(ctx context.Context, server string) string {
	ctx, cancel := context.WithTimeout(ctx, learnPatience)
	defer cancel()
	var learning sync.WaitGroup
	var unknown []source
	for _, s := range a.servers.currentDirectory().sources {
		if s.catalog != nil || server != "" && s.Name != server {
			continue
		}
		if status := s.live.State().Outcome.Status; status != cache.Failed && status != cache.NeedsAuth {
			learning.Go(func() { _ = s.live.Connect(ctx) }) // its state tells
		}
		unknown = append(unknown, s)
	}
	learning.Wait()
	var names []string
	for _, s := range unknown {
		if s.live.State().Catalog == nil {
			names = append(names, s.Name)
		}
	}
	if names == nil {
		return ""
	}
	return "\n\nThe tools of " + strings.Join(names, ", ") + " are not known; connect tries again and says why."
}
