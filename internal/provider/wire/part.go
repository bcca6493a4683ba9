package wire

import (
	"strings"

	"archimedes/llm"
)

// Part is a block that is still arriving. Its signatures may be set even after its end.
type Part struct {
	llm.Block
	reply *Reply
	// arrived is all that the server has sent. The block's own text starts at from, after any thinking in tags.
	arrived strings.Builder
	from    int
	// tags is set for as long as the part may be thinking in tags.
	tags *thinkTags

	index        int
	shown, ended bool
	// held is set for a call that is shown only at its end.
	held bool
	// sentID is the id that the server gave a call, which may have been taken.
	sentID string
}

// Add appends to a part's text or arguments. It does nothing to a part that is nil or has ended.
func (p *Part) Add(text string) {
	if p == nil || p.ended {
		return
	}
	p.arrived.WriteString(text)
	p.reply.Count(text)
	switch {
	case p.shown:
		p.grow(text)
	case p.isText():
		p.sortTags()
		if p.tags == nil && p.SoFar() != "" {
			p.show()
		}
	case p.Type == llm.BlockThinking:
		p.show()
	case p.Name != "" && !p.held:
		p.introduceCall()
	}
}

// SoFar returns the text or arguments that have arrived.
func (p *Part) SoFar() string { return p.arrived.String()[p.from:] }

// Settle replaces what has arrived with the server's last word on the whole, unless that is empty.
func (p *Part) Settle(whole string) {
	if rest, ok := strings.CutPrefix(whole, p.arrived.String()); ok {
		p.Add(rest)
	} else if whole != "" && !p.ended && p.from == 0 {
		p.arrived.Reset()
		p.arrived.WriteString(whole)
		p.reply.Count(whole)
	}
}

// End completes a part. It does nothing to a part that is nil or has ended.
func (p *Part) End() {
	if p == nil || p.ended {
		return
	}
	p.ended = true
	p.sortTags()
	p.seal()
	if !p.shown {
		if p.isText() && p.Text == "" && p.TextSignature == "" || p.held && p.isRepeat() {
			return
		}
		p.show()
	}
	if p.Type == llm.BlockToolCall {
		p.send(llm.Delta{Kind: llm.ToolCallEnd, ToolCall: new(p.Block)})
	} else {
		p.send(llm.Delta{Kind: p.kind(llm.TextEnd, llm.ThinkingEnd, ""), Content: new(p.SoFar())})
	}
}

func (p *Part) isText() bool { return p.Type == llm.BlockText }

func (p *Part) show() {
	r := p.reply
	if p.Type == llm.BlockToolCall {
		p.claimID()
	}
	p.shown, p.index = true, len(r.shown)
	r.shown = append(r.shown, p)
	p.send(llm.Delta{Kind: p.kind(llm.TextStart, llm.ThinkingStart, llm.ToolCallStart), ID: p.ID, ToolName: p.Name})
	p.grow(p.SoFar())
}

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
		var sound bool
		p.Arguments, sound = readArguments(p.SoFar())
		p.Malformed = !sound || !p.ended && IsBlank(p.SoFar())
	}
}
