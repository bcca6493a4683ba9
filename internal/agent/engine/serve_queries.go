package engine

import (
	"cmp"
	"errors"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/agent/folders"
	"archimedes/internal/agent/runner"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/export"
	"archimedes/internal/store/session"
	"archimedes/protocol"
)

// serveQueries serves the commands that change nothing in the agent.
func serveQueries(e *Engine) {
	r := e.router
	answer(r, func(l *Load, _ *protocol.GetState) protocol.State { return e.state(l) })
	answer(r, func(l *Load, _ *protocol.GetSessionStats) protocol.Stats { return l.stats() })
	answer(r, func(l *Load, _ *protocol.GetWorkspace) protocol.Workspace { return l.describe() })
	answer(r, func(l *Load, _ *protocol.GetCommands) protocol.SlashCommands {
		return l.Plugins.AllCommands()
	}).needsPlugins = true
	answer(r, func(l *Load, _ *protocol.GetBranch) protocol.Entries { return l.Journal.Branch() })
	answer(r, func(l *Load, _ *protocol.GetTree) protocol.Tree { return l.Journal.Tree() })
	answer(r, func(l *Load, _ *protocol.GetForkMessages) protocol.ForkPoints { return l.Journal.ForkPoints() })
	answer(r, func(l *Load, _ *protocol.GetLastAssistantText) protocol.LastText { return l.Journal.LastText() })
	answer(r, func(l *Load, _ *protocol.GetMessages) protocol.Messages {
		return protocol.Messages{Messages: session.Messages(l.Journal.Session.Context())}
	})
	answer(r, func(l *Load, _ *protocol.GetAvailableModels) protocol.Models {
		return protocol.Models{Models: l.Registry.Available()}
	}).needsPlugins = true
	answer(r, func(l *Load, _ *protocol.GetAvailableThinkingLevels) protocol.Levels {
		return protocol.Levels{Levels: l.Models.Current().Levels()}
	})
	handle(r, func(l *Load, c *protocol.GetEntries) (protocol.Entries, error) {
		return l.Journal.EntriesSince(c.Since)
	})
	handle(r, contextParts)
	handle(r, exportHTML)
	handle(r, exportJSONL)
}

func (e *Engine) state(l *Load) protocol.State {
	s, settings := l.Journal.Session, l.Workspace.Settings()
	choice, status := l.Models.Current(), e.role.Runner.Status()
	return protocol.State{
		Model: choice.Model, ThinkingLevel: choice.Thinking,
		IsStreaming: status.Running, IsCompacting: status.Summarizing, PendingMessageCount: status.Queued,
		SteeringMode: string(settings.SteeringMode), FollowUpMode: string(settings.FollowUpMode),
		SessionFile: s.Path(), SessionID: s.Header().ID, SessionName: s.Name(), MessageCount: len(s.Context()),
		AutoCompactionEnabled: settings.Compaction.Enabled, SubagentCount: int(e.children.Load()),
	}
}

func (l *Load) stats() protocol.Stats { return l.Journal.Stats(l.Models.Current().Model) }

func contextParts(l *Load, _ *protocol.GetContext) (protocol.ContextParts, error) {
	model := l.Models.Current().Model
	if model == nil {
		return protocol.ContextParts{}, models.ErrNoModel
	}
	var parts compaction.Parts
	tools := l.Tools.Active()
	promptBytes := len(l.Tools.SystemPrompt(tools))
	for _, file := range l.Workspace.Resources().Instructions {
		parts.Add("files", file.Path, compaction.TextTokens(len(file.Text)))
		promptBytes -= len(file.Text)
	}
	parts.Add("prompt", "system prompt", compaction.TextTokens(promptBytes))
	for _, t := range tools {
		parts.Add("tools", t.Name, compaction.TextTokens(len(t.Name)+len(t.Description)+len(t.Parameters)))
	}
	items := l.Journal.Session.Context()
	sources := l.Workspace.Sources()
	var others []session.Item
	for _, item := range items {
		files := folders.In(item.Message)
		for _, file := range files {
			parts.Add("files", file.Path, compaction.TextTokens(file.Bytes))
			sources = append(sources, protocol.Source{Kind: "folder", Path: file.Path, ImportedBy: file.ImportedBy})
		}
		if files == nil {
			others = append(others, item)
		}
	}
	parts.AddMessages(others)

	size, counted := compaction.Size(items, 0)
	if counted {
		parts.ScaleTo(size)
	}
	whole := protocol.ContextParts{Window: model.ContextWindow, Counted: counted, Parts: parts.List, Sources: sources}
	if l.Workspace.Settings().Compaction.Enabled {
		whole.CompactAbove = runner.Limits(l.Parts, model).Threshold
	}
	return whole, nil
}

func exportHTML(l *Load, c *protocol.ExportHTML) (protocol.Exported, error) {
	path := l.abs(cmp.Or(c.OutputPath, export.DefaultName(l.Journal.Session)))
	return protocol.Exported{Path: path}, export.HTML(l.Journal.Session, path)
}

func exportJSONL(l *Load, c *protocol.ExportJSONL) (protocol.Exported, error) {
	if c.OutputPath == "" {
		return protocol.Exported{}, errors.New("outputPath is required")
	}
	path := l.abs(c.OutputPath)
	return protocol.Exported{Path: path}, export.JSONL(l.Journal.Session, path)
}

func (l *Load) abs(path string) string { return l.Workspace.Env.Abs(l.Workspace.Dir, path) }
