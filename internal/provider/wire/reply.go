package wire

import (
	"fmt"
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	maxReplyBytes  = 16 << 20
	maxReplyBlocks = 4096
)

// Reply assembles an assistant message from a stream, and reports each step as an llm.Delta. A decoder sets the
// message's ids and token counts directly, and its content through parts.
type Reply struct {
	llm.Message
	// Prices are the model's, unless another one answered.
	Prices llm.Prices

	emit    func(llm.Delta)
	tools   []llm.Tool
	charged *float64
	// opened is every part, and shown those of them that have a place in the message.
	opened, shown []*Part
	size          int
}

func newReply(req *llm.Request, emit func(llm.Delta)) *Reply {
	return &Reply{
		Message: llm.Message{
			Role: llm.RoleAssistant, API: req.Model.API, Provider: req.Model.Provider, Model: req.Model.ID,
			ThinkingLevel: req.Thinking, StopReason: llm.StopPending, Usage: &llm.Usage{}, Timestamp: llm.Now(),
		},
		Prices: req.Model.Cost,
		emit:   emit,
		tools:  req.Tools,
	}
}

// Identify records the id and the model that a stream names.
func (r *Reply) Identify(id, model string) {
	if r.ResponseID == "" {
		r.ResponseID = id
	}
	if r.ResponseModel == "" && model != r.Model {
		r.ResponseModel = model
	}
}

// Charge is the price that OpenRouter puts in a reply's usage.
type Charge struct {
	Cost    jsonx.Value `json:"cost"`
	OwnKey  *bool       `json:"is_byok"`
	Details struct {
		Upstream *float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// Bill makes a charge the reply's total cost, if it is complete.
func (r *Reply) Bill(charge Charge) {
	var dollars *float64
	if charge.OwnKey == nil || jsonx.Unmarshal(charge.Cost, &dollars) != nil || dollars == nil {
		return
	}
	if !*charge.OwnKey {
		r.charged = dollars
	} else if charge.Details.Upstream != nil {
		r.charged = new(*dollars + *charge.Details.Upstream)
	}
}

// Open starts a part. Text is shown once there is some, and a call once it has a name.
func (r *Reply) Open(block llm.Block) *Part {
	p := &Part{Block: block, reply: r}
	if block.Type == llm.BlockText && !slices.ContainsFunc(r.shown, (*Part).isText) {
		p.tags = new(thinkTags)
	}
	r.opened = append(r.opened, p)
	r.Count(block.ID, block.Name, block.ThinkingSignature, block.ThoughtSignature)
	p.Add("")
	return p
}

// Count adds what a decoder keeps beside the text of parts to the size of the reply.
func (r *Reply) Count(kept ...string) {
	for _, text := range kept {
		r.size += len(text)
	}
}

func (r *Reply) checkSize() error {
	if r.size > maxReplyBytes || len(r.opened) > maxReplyBlocks {
		return fmt.Errorf("the reply grew past %d MB or %d blocks", maxReplyBytes>>20, maxReplyBlocks)
	}
	return nil
}

// complete returns the message of a reply that came to its finish.
func (r *Reply) complete() *llm.Message {
	for _, p := range r.opened {
		p.End()
	}
	calls := slices.ContainsFunc(r.shown, func(p *Part) bool { return p.Type == llm.BlockToolCall })
	switch {
	case r.StopReason != llm.StopLength && calls:
		r.StopReason = llm.StopToolUse
	case r.StopReason != llm.StopLength:
		r.StopReason = llm.StopDone
	case calls:
		// The limit may have come between a call's name and its arguments.
		if last := r.shown[len(r.shown)-1]; last.Type == llm.BlockToolCall && IsBlank(last.SoFar()) {
			last.Malformed = true
		}
	}
	m := r.message()
	m.Content = splitAtLoneCloser(m.Content)
	return m
}

// abandon returns the message of a reply that failed.
func (r *Reply) abandon(reason llm.StopReason, why string) *llm.Message {
	for _, p := range r.shown {
		p.seal()
	}
	r.StopReason, r.ErrorMessage = reason, why
	return r.message()
}

func (r *Reply) message() *llm.Message {
	m := r.Message
	m.Content = make(llm.Content, len(r.shown))
	for i, p := range r.shown {
		m.Content[i] = p.Block
	}
	r.Prices.Bill(m.Usage)
	if r.charged != nil {
		m.Usage.Cost.Total = *r.charged
	}
	return &m
}
