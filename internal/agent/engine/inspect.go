package engine

import (
	"slices"
	"strings"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

func (e *Engine) state() protocol.State {
	e.mu.Lock()
	defer e.mu.Unlock()
	s, queued := e.stay.session, e.queues.texts()
	return protocol.State{
		Model: e.choice.model, ThinkingLevel: e.choice.thinking,
		IsStreaming: e.busy != nil && e.busy.running, IsCompacting: e.busy != nil && e.busy.summarizing,
		SteeringMode: string(e.settings.SteeringMode), FollowUpMode: string(e.settings.FollowUpMode),
		SessionFile: s.Path(), SessionID: s.Header().ID, SessionName: s.Name(),
		AutoCompactionEnabled: e.settings.Compaction.Enabled,
		MessageCount:          len(s.Context()), PendingMessageCount: len(queued.Steering) + len(queued.FollowUp),
		SubagentCount: int(e.children.Load()),
	}
}

func (e *Engine) stats() protocol.Stats {
	now := e.now()
	stats := protocol.Stats{SessionFile: now.session.Path(), SessionID: now.session.Header().ID, ContextUsage: contextUsage(now)}
	var usage llm.Usage
	for _, entry := range now.session.Entries() {
		usage.Add(entry.Usage)
		if entry.Message == nil {
			continue
		}
		usage.Add(entry.Message.Usage)
		stats.TotalMessages++
		switch entry.Message.Role {
		case llm.RoleUser:
			stats.UserMessages++
		case llm.RoleAssistant:
			stats.AssistantMessages++
			stats.ToolCalls += len(entry.Message.Content.Of(llm.BlockToolCall))
		case llm.RoleToolResult:
			stats.ToolResults++
		}
	}
	stats.Cost = usage.Cost.Total
	stats.Tokens = protocol.Tokens{
		Input: usage.Input, Output: usage.Output, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite, Total: usage.Tokens(),
	}
	return stats
}

func contextUsage(now snapshot) *protocol.ContextUsage {
	if now.model == nil || now.model.ContextWindow <= 0 {
		return nil
	}
	items, usage := now.session.Context(), &protocol.ContextUsage{ContextWindow: now.model.ContextWindow}
	if tokens, counted := compaction.Size(items, 0); counted || !compaction.Compacted(items) {
		usage.Tokens, usage.Percent = &tokens, new(100*float64(tokens)/float64(usage.ContextWindow))
	}
	return usage
}

func forkPoints(s *session.Session) (points protocol.ForkPoints) {
	for _, entry := range s.Entries() {
		if entry.Is(llm.RoleUser) && entry.Message.Content.Text() != "" {
			points.Messages = append(points.Messages, protocol.ForkPoint{EntryID: entry.ID, Text: entry.Message.Content.Text()})
		}
	}
	return points
}

func (e *Engine) entriesSince(id *string) (protocol.Entries, error) {
	e.mu.Lock() // so that the leaf is among the entries
	defer e.mu.Unlock()
	s := e.stay.session
	list := protocol.Entries{Entries: s.Entries(), LeafID: idOf(s.Leaf())}
	if id == nil {
		return list, nil
	}
	cursor, err := s.Entry(*id)
	list.Entries = list.Entries[slices.Index(list.Entries, cursor)+1:]
	return list, err
}

func (e *Engine) tree() protocol.Tree {
	e.mu.Lock()
	defer e.mu.Unlock()
	return protocol.Tree{Tree: e.stay.session.Tree(), LeafID: idOf(e.stay.session.Leaf())}
}

func lastText(s *session.Session) protocol.LastText {
	for _, item := range slices.Backward(s.Context()) {
		if item.Message.Role != llm.RoleAssistant {
			continue
		}
		if text := strings.TrimSpace(item.Message.Content.Text()); text != "" {
			return protocol.LastText{Text: &text}
		}
		if item.Message.StopReason == llm.StopDone {
			break
		}
	}
	return protocol.LastText{}
}
