package engine

import (
	"strings"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/protocol"
)

func trustOf(trusted bool) config.Trust {
	if trusted {
		return config.Trusted
	}
	return config.Distrusted
}

func (now snapshot) workspace() protocol.Workspace {
	w := protocol.Workspace{WorkDir: now.workDir, Trusted: now.trusted, NeedsTrust: now.needsTrust, Themes: now.resources.Themes}
	for path := range now.resources.Instructions {
		w.Loaded.Instructions = append(w.Loaded.Instructions, path)
	}
	for _, skill := range now.resources.Skills {
		w.Loaded.Skills = append(w.Loaded.Skills, skill.Name)
	}
	for _, template := range now.resources.Templates {
		w.Loaded.Templates = append(w.Loaded.Templates, template.Name)
	}
	for _, in := range now.scope {
		w.Scope = append(w.Scope, strings.TrimSuffix(in.Model.String()+":"+string(in.Thinking), ":"))
	}
	return w
}

func (e *Engine) contextParts(now snapshot) (any, error) {
	if now.model == nil {
		return nil, models.ErrNoModel
	}
	tools := e.activeTools(now)
	var parts compaction.Parts
	promptBytes := len(e.systemPrompt(now, tools))
	for path, text := range now.resources.Instructions {
		parts.Add("files", path, compaction.TextTokens(len(text)))
		promptBytes -= len(text)
	}
	parts.Add("prompt", "system prompt", compaction.TextTokens(promptBytes))
	for _, t := range tools {
		parts.Add("tools", t.Name, compaction.TextTokens(len(t.Name)+len(t.Description)+len(t.Parameters)))
	}
	items := now.session.Context()
	parts.AddMessages(items)

	size, counted := compaction.Size(items, 0)
	if counted {
		parts.ScaleTo(size)
	}
	whole := protocol.ContextParts{Window: now.model.ContextWindow, Counted: counted, Parts: parts.List}
	if now.settings.Compaction.Enabled {
		whole.CompactAbove = now.limits().Threshold
	}
	return whole, nil
}
