package workspace

import (
	"path/filepath"
	"slices"

	"archimedes/internal/agent/resources"
	"archimedes/protocol"
)

// Sources says where the instructions, skills, templates and agents come from.
func (w *Workspace) Sources() (sources []protocol.Source) {
	add := func(kind, name, file string) {
		dir := filepath.Dir(file)
		if resources.IsSkillFile(file) {
			dir = filepath.Dir(dir)
		}
		at := slices.IndexFunc(sources, func(s protocol.Source) bool { return s.Kind == kind && s.Path == dir })
		if at < 0 {
			at = len(sources)
			sources = append(sources, protocol.Source{Kind: kind, Path: dir})
		}
		sources[at].Names = append(sources[at].Names, name)
	}
	set := w.Resources()
	for _, skill := range set.Skills {
		add("skills", skill.Name, skill.Source.Path)
	}
	for _, template := range set.Templates {
		add("commands", template.Name, template.Source.Path)
	}
	// Whoever runs the agents reports their problems.
	agents, _ := resources.LoadAgents(resources.AgentPlaces(w.Env, w.AgentDir, w.Dir), w.AgentDir, w.Trusted)
	for _, agent := range resources.AgentsInForce(agents) {
		if agent.Path != "" {
			add("agents", agent.Name, agent.Path)
		}
	}
	for _, file := range set.Instructions {
		sources = append(sources, protocol.Source{Kind: "instructions", Path: file.Path, ImportedBy: file.ImportedBy})
	}
	return sources
}
