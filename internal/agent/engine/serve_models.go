package engine

import (
	"archimedes/internal/agent/selection"
	"archimedes/llm"
	"archimedes/protocol"
)

// serveModels serves the commands that choose a model.
func serveModels(r *router, selector *selection.Selector) {
	handle(r, func(_ *Load, c *protocol.SetModel) (*llm.Model, error) {
		return selector.SetModel(c.Provider, c.ModelID)
	}).needsPlugins = true
	handleLater(r, func(_ *Load, cycle *protocol.CycleModel, c call) {
		c.reply(orNull(selector.CycleModel(cycle.Backward)), nil)
	})
	perform(r, func(_ *Load, c *protocol.SetThinkingLevel) error {
		return selector.SetThinking(c.Level)
	}).needsPlugins = true // or it would overtake a SetModel
	handleLater(r, func(_ *Load, _ *protocol.CycleThinkingLevel, c call) {
		c.reply(orNull(selector.CycleThinking()), nil)
	})
	perform(r, func(l *Load, c *protocol.SetScope) error {
		selector.SetScope(c.Patterns)
		l.Events.Emit(&protocol.WorkspaceChanged{Workspace: l.describe()})
		return nil
	})
}

func orNull[T any](data T, ok bool) any {
	if !ok {
		return protocol.Null()
	}
	return data
}
