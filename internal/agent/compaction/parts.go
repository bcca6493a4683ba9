package compaction

import (
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// Parts tallies what a context is made of. The zero value is empty.
type Parts struct {
	List  []protocol.ContextPart
	index map[[2]string]int
}

// Add counts tokens towards a part.
func (p *Parts) Add(group, name string, tokens int) {
	if tokens <= 0 {
		return
	}
	key := [2]string{group, name}
	if _, known := p.index[key]; !known {
		if p.index == nil {
			p.index = map[[2]string]int{}
		}
		p.index[key] = len(p.List)
		p.List = append(p.List, protocol.ContextPart{Group: group, Name: name})
	}
	p.List[p.index[key]].Tokens += tokens
}

// AddMessages counts what was read under its file, and the rest by its kind.
func (p *Parts) AddMessages(items []session.Item) {
	read := map[string]string{}
	for _, item := range items {
		m := item.Message
		group, name := "messages", "summaries"
		switch m.Role {
		case llm.RoleSystem:
			continue
		case llm.RoleUser, llm.RoleCustom, llm.RoleBashExecution:
			name = "yours"
		case llm.RoleAssistant:
			name = "the model's"
			for _, call := range m.Content.Of(llm.BlockToolCall) {
				var args struct {
					Path string `json:"path"`
				}
				if call.Name == "read" && jsonx.Unmarshal(call.Arguments, &args) == nil {
					read[call.ID] = args.Path
				}
			}
		case llm.RoleToolResult:
			name = m.ToolName + " results"
			if read[m.ToolCallID] != "" && !m.IsError {
				group, name = "files", read[m.ToolCallID]
			}
		}
		p.Add(group, name, Estimate([]session.Item{item}))
	}
}

// ScaleTo stretches the estimates to add up to about a provider's count.
func (p *Parts) ScaleTo(total int) {
	sum := 0
	for _, part := range p.List {
		sum += part.Tokens
	}
	for i := range p.List {
		p.List[i].Tokens = (p.List[i].Tokens*total + sum/2) / sum
	}
}

// FillUsage gives a usage that is unknown, as it is after a compaction, the sum of the context's parts.
func FillUsage(usage *protocol.ContextUsage, parts func() protocol.ContextParts) {
	if usage == nil || usage.Tokens != nil {
		return
	}
	tokens := 0
	for _, part := range parts().Parts {
		tokens += part.Tokens
	}
	if tokens > 0 {
		usage.Tokens, usage.Percent = &tokens, new(100*float64(tokens)/float64(usage.ContextWindow))
	}
}
