package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/tools"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell"
	"archimedes/internal/worker"
	"archimedes/tool"
)

// remote returns nil for an agent whose tools run here.
func (p place) remote() *worker.Place {
	if p.worker == nil {
		return nil
	}
	return &p.worker.Place
}

// relayedTools are the built-in ones of an agent on a worker. Its skills stay here, and are read here.
func relayedTools(to *worker.Session, local tools.Workspace, w *workspace.Workspace) []tool.Tool {
	conversation := to.Converse(local.Context, local.ImageLimit)
	local.Secrets().Add(shell.WithheldSource)
	local.Dir, local.Env = to.Dir, to.Env
	builtin := tools.Builtin(local)
	for i, here := range builtin {
		if here.Watched { // its command goes there by itself
			continue
		}
		there := conversation.Relay(here)
		builtin[i] = there
		if here.Name == "read" {
			builtin[i].Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
				if isInSkill(call.Reads[0], w.Resources().Skills) {
					return here.Run(ctx, call)
				}
				return there.Run(ctx, call)
			}
		}
	}
	return builtin
}

func isInSkill(path string, skills []resources.Skill) bool {
	return slices.ContainsFunc(skills, func(skill resources.Skill) bool {
		if path == skill.Source.Path || !strings.EqualFold(filepath.Base(skill.Source.Path), "SKILL.md") {
			return path == skill.Source.Path // a skill of one file has no folder of its own
		}
		below, err := filepath.Rel(safefile.RealPath(filepath.Dir(skill.Source.Path)), safefile.RealPath(path))
		return err == nil && filepath.IsLocal(below)
	})
}
