package anthropic

import (
	"cmp"
	"io"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// redactedThinking is what Pi's sessions hold as the text of redacted thinking.
const redactedThinking = "[Reasoning redacted]"

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   *block `json:"content_block"`
	Usage   *usage `json:"usage"`
	Message struct {
		ID    string `json:"id"`
		Model string `json:"model"`
		Usage *usage `json:"usage"`
	} `json:"message"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		JSON        string `json:"partial_json"`
		Signature   string `json:"signature"`
		StopReason  string `json:"stop_reason"`
		StopDetails struct {
			Explanation string `json:"explanation"`
		} `json:"stop_details"`
	} `json:"delta"`
}

type block struct {
	Type      string      `json:"type"`
	Text      string      `json:"text"`
	Thinking  string      `json:"thinking"`
	Signature string      `json:"signature"`
	Data      string      `json:"data"`
	ID        string      `json:"id"`
	Name      string      `json:"name"`
	Input     jsonx.Value `json:"input"`
}

// usage comes twice; the second leaves out the counts that have not changed.
type usage struct {
	Input         *int `json:"input_tokens"`
	Output        *int `json:"output_tokens"`
	CacheRead     *int `json:"cache_read_input_tokens"`
	CacheWrite    *int `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		Hour *int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	OutputDetails struct {
		Thinking *int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	wire.Charge
}

type decoder struct {
	reply     *wire.Reply
	fallbacks []fallback
	parts     map[int]*part
}

type part struct {
	*wire.Part
	signature strings.Builder
	// input holds the arguments that came with a call's start, which count if no deltas follow.
	input string
}

func (d *decoder) Event(data []byte) error {
	var e event
	if err := wire.Parse(data, &e); err != nil {
		return err
	}
	switch p := d.parts[e.Index]; {
	case e.Type == "content_block_delta" && p != nil:
		p.Add(e.Delta.Text + e.Delta.Thinking + e.Delta.JSON)
		d.sign(p, e.Delta.Signature)
	case e.Type == "content_block_start" && e.Block != nil:
		return d.start(e.Index, e.Block)
	case e.Type == "content_block_stop" && p != nil:
		if p.SoFar() == "" && p.input != "{}" {
			p.Add(p.input)
		}
		p.End()
	case e.Type == "message_start":
		d.reply.Identify(e.Message.ID, e.Message.Model)
		d.count(e.Message.Usage)
		for _, fallback := range d.fallbacks {
			if fallback.Model == e.Message.Model && fallback.Cost != nil {
				d.reply.Prices = *fallback.Cost
			}
		}
	case e.Type == "message_delta":
		d.count(e.Usage)
		return wire.Finish(d.reply, e.Delta.StopReason, e.Delta.StopDetails.Explanation)
	case e.Type == "message_stop":
		return io.EOF
	case e.Type == "error":
		return wire.StreamFailure(data)
	}
	return nil
}

func (*decoder) End() {}

func (d *decoder) start(index int, b *block) error {
	p := &part{input: string(b.Input)}
	switch b.Type {
	case "text":
		p.Part = d.reply.Open(llm.Block{Type: llm.BlockText})
		p.Add(b.Text)
	case "thinking":
		p.Part = d.reply.Open(llm.Block{Type: llm.BlockThinking})
		p.Add(b.Thinking)
	case "redacted_thinking":
		p.Part = d.reply.Open(llm.Block{Type: llm.BlockThinking, Redacted: true})
		p.Add(redactedThinking)
	case "tool_use":
		p.Part = d.reply.Open(llm.Block{Type: llm.BlockToolCall, ID: b.ID, Name: b.Name})
		d.reply.Count(p.input)
	default:
		if b.Type == "fallback" && len(d.parts) > 0 {
			return wire.Failure(llm.Refused, "the model refused in the middle of its reply")
		}
		return nil
	}
	d.sign(p, cmp.Or(b.Signature, b.Data))
	d.parts[index] = p
	return nil
}

func (d *decoder) sign(p *part, piece string) {
	d.reply.Count(piece)
	p.signature.WriteString(piece)
	p.ThinkingSignature = p.signature.String()
}

func (d *decoder) count(u *usage) {
	if u == nil {
		return
	}
	total := d.reply.Usage
	total.Input = *cmp.Or(u.Input, &total.Input)
	total.Output = *cmp.Or(u.Output, &total.Output)
	total.CacheRead = *cmp.Or(u.CacheRead, &total.CacheRead)
	total.CacheWrite = *cmp.Or(u.CacheWrite, &total.CacheWrite)
	total.CacheWrite1h = *cmp.Or(u.CacheCreation.Hour, &total.CacheWrite1h)
	total.Reasoning = *cmp.Or(u.OutputDetails.Thinking, &total.Reasoning)
	d.reply.Bill(u.Charge)
}
