// Package setup adds servers to a project's .mcp.json: known ones, and those of other tools.
package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// project is where the actions work.
type project struct{ servers.Place }

// Offer adds the actions to the root agent.
func Offer(host plugin.Host) {
	offer(host, Look, func(project, context.Context, plugin.None) (News, error) { return News{}, nil })
	offer(host, Scaffold, project.scaffold)
	offer(host, AddPreset, project.addPreset)
	offer(host, PreviewImport, project.preview)
	offer(host, Import, project.importServers)
}

func offer[Params any](
	host plugin.Host, action plugin.Action[Params, News], do func(project, context.Context, Params) (News, error),
) {
	action.Serve(host, func(ctx context.Context, params Params) (News, error) {
		info := host.Info()
		p := project{servers.Place{Env: host.Env(), WorkDir: info.WorkDir, Trusted: info.Trusted}}
		news, err := do(p, ctx, params)
		if err != nil {
			news.Failed, news.Message = true, "Nothing was written: "+err.Error()
		}
		news.Action, news.Survey = action.Name, p.survey()
		Outcomes.Emit(host, news)
		return news, nil
	})
}

func presets() []Preset {
	return []Preset{
		{Name: "context7", About: "Current documentation of libraries", Command: []string{
			"npx", "-y", "@upstash/context7-mcp",
		}},
		{Name: "chrome-devtools", About: "Drives and inspects Chrome", Command: []string{
			"npx", "-y", "chrome-devtools-mcp@latest",
		}},
		{Name: "deepwiki", About: "Wikis of public repositories", Command: []string{
			"npx", "-y", "mcp-deepwiki@latest",
		}},
		{Name: "fetch", About: "Reads web pages as Markdown", Command: []string{"uvx", "mcp-server-fetch"}},
	}
}

func (p project) survey() *Survey {
	survey := &Survey{Exists: exists(p.SharedFile()), Trusted: p.Trusted, Presets: presets()}
	own, err := servers.ReadList(p.SharedFile())
	if err != nil {
		survey.Problem = err.Error()
	}
	for i, preset := range survey.Presets {
		survey.Presets[i].Present = own.Has(preset.Name)
	}
	for _, from := range p.sources() {
		source := Source{Tool: from.tool, Path: from.path, Exists: exists(from.path)}
		entries, err := from.read(p.WorkDir)
		if err != nil {
			source.Problem = err.Error()
		}
		for _, entry := range entries {
			source.Names = append(source.Names, entry.Name)
		}
		survey.Sources = append(survey.Sources, source)
	}
	return survey
}

func (p project) scaffold(ctx context.Context, _ plugin.None) (News, error) {
	if created, err := p.createShared(ctx); err != nil || !created {
		return News{Message: ".mcp.json exists already, and stays as it is."}, err
	}
	return p.wrote("Created .mcp.json."), nil
}

func (p project) addPreset(ctx context.Context, name string) (News, error) {
	at := slices.IndexFunc(presets(), func(preset Preset) bool { return preset.Name == name })
	if at < 0 {
		return News{}, fmt.Errorf("there is no preset %q", name)
	}
	command, news := presets()[at].Command, News{Message: ".mcp.json has " + name + " already, and keeps it as it is."}
	err := p.addToShared(ctx, func(own servers.List) ([]jsonx.Member, error) {
		if own.Has(name) {
			return nil, nil
		}
		news = p.wrote("Added " + name + " to .mcp.json.")
		return []jsonx.Member{{Name: name, Value: jsonx.MustMarshal(struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		}{command[0], command[1:]})}}, nil
	})
	if err != nil {
		return News{}, err
	}
	return news, nil
}

func (p project) preview(_ context.Context, paths []string) (News, error) {
	own, err := servers.ReadList(p.SharedFile())
	if err != nil {
		return News{}, err
	}
	preview, _, err := p.plan(paths, own)
	return News{Preview: preview}, err
}

func (p project) importServers(ctx context.Context, seen Preview) (News, error) {
	var news News
	var names []string
	err := p.addToShared(ctx, func(own servers.List) ([]jsonx.Member, error) {
		now, added, err := p.plan(seen.Sources, own)
		if err == nil && !bytes.Equal(jsonx.MustMarshal(now), jsonx.MustMarshal(seen)) {
			news.Preview, err = now, errors.New("the files have changed since the preview, so here is a new one")
		}
		for _, entry := range added {
			names = append(names, entry.Name)
		}
		return added, err
	})
	switch {
	case err != nil:
		return news, err
	case len(names) == 0:
		return News{Message: "There was nothing to add."}, nil
	case len(names) > 3:
		return p.wrote(fmt.Sprintf("Added %d servers to .mcp.json.", len(names))), nil
	}
	return p.wrote("Added " + strings.Join(names, ", ") + " to .mcp.json."), nil
}

func (p project) wrote(what string) News {
	if p.Trusted {
		return News{Wrote: true, Message: what + " Run /reload to load it."}
	}
	return News{Wrote: true, Message: what + " Run /reload, and trust the project, to load it."}
}
