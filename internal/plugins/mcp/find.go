package mcp

import (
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
		name := strings.TrimPrefix(asked.Tool, "mcp__")
		if s.catalog == nil &&
			strings.HasPrefix(strings.ReplaceAll(name, "-", "_"), strings.ReplaceAll(s.Name, "-", "_")+"_") {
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
