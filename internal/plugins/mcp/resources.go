package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/llm"
	"archimedes/tool"
)

func showsResources(m member) bool { return !m.HideResources && !m.Secluded() }

func errNoResources(m member) error {
	return fmt.Errorf("the configuration of %s hides its resources", m.Name)
}

func (a *agent) resources(ctx context.Context, m member) (string, error) {
	if !showsResources(m) {
		return "", errNoResources(m)
	}
	var listed []cache.Resource
	if err := a.reach(ctx, m, func() (err error) { listed, err = m.live.Resources(ctx); return err }); err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s has %s.\n%s", m.Name, counted(len(listed), "resource"), resourceLines(listed))
	if templates := m.live.State().Catalog.Templates; len(templates) > 0 {
		text += "These can be read once their blanks are filled in:\n" + resourceLines(templates)
	}
	return strings.TrimSpace(text), nil
}

func resourceLines(resources []cache.Resource) string {
	var lines strings.Builder
	for _, r := range resources {
		fmt.Fprintf(&lines, "- %s %s\n", r.URI, brief(r.Name+" "+r.MIMEType+" "+r.Description, 200))
	}
	return lines.String()
}

func (a *agent) read(ctx context.Context, server, uri string) (tool.Result, error) {
	m, err := a.publisher(server, uri)
	if err != nil {
		return tool.Result{}, err
	}
	var content llm.Content
	err = a.reach(ctx, m, func() error {
		answer, err := m.live.ReadResource(ctx, a.caller(m, nil), uri)
		if err == nil {
			for _, part := range answer.Contents {
				content = append(content, a.resourceBlocks(part, len(answer.Contents) > 1)...)
			}
		}
		return err
	})
	return tool.Result{Content: a.fit(content), Details: status.CallDetails.Encode(status.Target{Server: m.Name})}, err
}

// publisher returns the server of that name or, for "", the only one that the URI can be meant for.
func (a *agent) publisher(server, uri string) (member, error) {
	sources := a.servers.currentDirectory().sources
	likely := slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		if server != "" {
			return s.Name != server
		}
		return len(sources) > 1 && !slices.ContainsFunc(s.offered().Resources, func(r cache.Resource) bool {
			return r.URI == uri
		})
	})
	switch {
	case len(likely) != 1:
		return member{}, errors.New("name the resource's server too")
	case !showsResources(likely[0].member):
		return member{}, errNoResources(likely[0].member)
	}
	return likely[0].member, nil
}
