package wire

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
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
	charged *float64
	// opened is every part, and shown those of them that have a place in the message.
	opened, shown []*Part
	size          int
}

// Part is a block that is still arriving. Its signatures may be set even after its end.
type Part struct {
	llm.Block
	reply        *Reply
	text         strings.Builder
	index        int
	shown, ended bool
}

func newReply(req *llm.Request, emit func(llm.Delta)) *Reply {
	return &Reply{
		Message: llm.Message{
			Role: llm.RoleAssistant, API: req.Model.API, Provider: req.Model.Provider, Model: req.Model.ID,
			ThinkingLevel: req.Thinking, StopReason: llm.StopPending, Usage: &llm.Usage{}, Timestamp: llm.Now(),
		},
		Prices: req.Model.Cost,
		emit:   emit,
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

// Add appends to a part's text or arguments. It does nothing to a part that is nil or has ended.
func (p *Part) Add(text string) {
	if p == nil || p.ended {
		return
	}
	p.text.WriteString(text)
	p.reply.Count(text)
	switch {
	case p.shown:
		p.grow(text)
	case p.Type == llm.BlockThinking, p.Name != "", p.Type == llm.BlockText && text != "":
		p.show()
	}
}

// SoFar returns the text or arguments that have arrived.
func (p *Part) SoFar() string { return p.text.String() }

// Settle replaces what has arrived with the server's last word on the whole, unless that is empty.
func (p *Part) Settle(whole string) {
	if rest, ok := strings.CutPrefix(whole, p.SoFar()); ok {
		p.Add(rest)
	} else if whole != "" && !p.ended {
		p.text.Reset()
		p.text.WriteString(whole)
		p.reply.Count(whole)
	}
}

// End completes a part. It does nothing to a part that is nil or has ended.
func (p *Part) End() {
	if p == nil || p.ended {
		return
	}
	p.ended = true
	if !p.shown {
		if p.Type == llm.BlockText && p.TextSignature == "" {
			return
		}
		p.show()
	}
	p.seal()
	if p.Type == llm.BlockToolCall {
		p.send(llm.Delta{Kind: llm.ToolCallEnd, ToolCall: new(p.Block)})
	} else {
		p.send(llm.Delta{Kind: p.kind(llm.TextEnd, llm.ThinkingEnd, ""), Content: new(p.SoFar())})
	}
}

func (p *Part) show() {
	r := p.reply
	taken := func(other *Part) bool { return other.ID == p.ID }
	if p.Type == llm.BlockToolCall && (p.ID == "" || slices.ContainsFunc(r.shown, taken)) {
		p.ID = NewCallID()
	}
	p.shown, p.index = true, len(r.shown)
	r.shown = append(r.shown, p)
	p.send(llm.Delta{Kind: p.kind(llm.TextStart, llm.ThinkingStart, llm.ToolCallStart), ID: p.ID, ToolName: p.Name})
	p.grow(p.SoFar())
}

// NewCallID invents an id that every API accepts.
func NewCallID() string { return "call_" + rand.Text() }

func (p *Part) grow(text string) {
	if text != "" {
		p.send(llm.Delta{Kind: p.kind(llm.TextDelta, llm.ThinkingDelta, llm.ToolCallDelta), Text: text})
	}
}

func (p *Part) kind(text, thinking, call llm.DeltaKind) llm.DeltaKind {
	switch p.Type {
	case llm.BlockText:
		return text
	case llm.BlockThinking:
		return thinking
	default:
		return call
	}
}

func (p *Part) send(delta llm.Delta) {
	delta.Index, delta.Usage = p.index, *p.reply.Usage
	p.reply.Prices.Bill(&delta.Usage)
	p.reply.emit(delta)
}

// seal moves what has arrived into the block.
func (p *Part) seal() {
	switch p.Type {
	case llm.BlockText:
		p.Text = p.SoFar()
	case llm.BlockThinking:
		p.Thinking = p.SoFar()
	default:
		// Formatting puts the arguments on one line and replaces lone surrogates, which providers refuse.
		p.Arguments = jsonx.Value(p.SoFar())
		if p.Arguments.Format(jsonx.Options, jsontext.PreserveRawStrings(false)) != nil ||
			p.Arguments.Kind() != jsontext.KindBeginObject {
			// A tool without parameters may be called with no arguments at all.
			p.Arguments, p.Malformed = jsonx.Value("{}"), !p.ended || !IsBlank(p.SoFar())
		}
	}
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
	return r.message()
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
