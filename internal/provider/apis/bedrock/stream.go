package bedrock

import (
	"encoding/base64"
	"io"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

// redactedThinking is what Pi's sessions hold as the text of redacted thinking.
const redactedThinking = "[Reasoning redacted]"

type event struct {
	Start *blockEvent `json:"contentBlockStart"`
	Delta *blockEvent `json:"contentBlockDelta"`
	Stop  *blockEvent `json:"contentBlockStop"`
	End   *struct {
		Reason string `json:"stopReason"`
	} `json:"messageStop"`
	Metadata *struct {
		Usage usage `json:"usage"`
	} `json:"metadata"`
}

type blockEvent struct {
	Index int   `json:"contentBlockIndex"`
	Start piece `json:"start"`
	Delta piece `json:"delta"`
}

type piece struct {
	Text string `json:"text"`
	Call *struct {
		ID    string `json:"toolUseId"`
		Name  string `json:"name"`
		Input string `json:"input"`
	} `json:"toolUse"`
	Reasoning *reasoning `json:"reasoningContent"`
}

type reasoning struct {
	Text      string `json:"text"`
	Signature string `json:"signature"`
	Redacted  []byte `json:"redactedContent"`
}

type usage struct {
	Input      int `json:"inputTokens"`
	Output     int `json:"outputTokens"`
	CacheRead  int `json:"cacheReadInputTokens"`
	CacheWrite int `json:"cacheWriteInputTokens"`
	Writes     []struct {
		TTL    string `json:"ttl"`
		Tokens int    `json:"inputTokens"`
	} `json:"cacheDetails"`
}

type decoder struct {
	reply *wire.Reply
	// parts are the blocks that have not stopped.
	parts map[int]*part
}

type part struct {
	*wire.Part
	signature strings.Builder
	redacted  []byte
}

func (d *decoder) Event(data []byte) error {
	var e event
	if err := wire.Parse(data, &e); err != nil {
		return err
	}
	switch {
	case e.Delta != nil:
		d.grow(e.Delta.Index, e.Delta.Delta)
	case e.Start != nil && e.Start.Start.Call != nil:
		call := e.Start.Start.Call
		d.open(e.Start.Index, llm.Block{Type: llm.BlockToolCall, ID: call.ID, Name: call.Name})
	case e.Stop != nil:
		d.stop(e.Stop.Index)
	case e.End != nil:
		return wire.Finish(d.reply, e.End.Reason, "")
	case e.Metadata != nil:
		d.count(e.Metadata.Usage)
		if d.reply.StopReason != llm.StopPending {
			return io.EOF
		}
	}
	return nil
}

// End signs the blocks that had no stop of their own.
func (d *decoder) End() {
	for _, p := range d.parts {
		p.signRedacted()
	}
}

func (d *decoder) open(index int, block llm.Block) *part {
	d.stop(index)
	d.parts[index] = &part{Part: d.reply.Open(block)}
	return d.parts[index]
}

// at returns the open block of a type. Only a call announces its start.
func (d *decoder) at(index int, kind llm.BlockType) *part {
	if p := d.parts[index]; p != nil && p.Type == kind {
		return p
	}
	return d.open(index, llm.Block{Type: kind})
}

func (d *decoder) grow(index int, delta piece) {
	switch p := d.parts[index]; {
	case delta.Reasoning != nil:
		d.think(d.at(index, llm.BlockThinking), delta.Reasoning)
	case delta.Call != nil && p != nil && p.Type == llm.BlockToolCall:
		p.Add(delta.Call.Input)
	case delta.Text != "":
		d.at(index, llm.BlockText).Add(delta.Text)
	}
}

func (d *decoder) think(p *part, delta *reasoning) {
	p.Add(delta.Text)
	d.reply.Count(delta.Signature, string(delta.Redacted))
	p.signature.WriteString(delta.Signature)
	p.ThinkingSignature = p.signature.String()
	p.redacted = append(p.redacted, delta.Redacted...)
	if len(p.redacted) > 0 && !p.Redacted {
		p.Redacted = true
		p.Add(redactedThinking)
	}
}

func (d *decoder) stop(index int) {
	if p := d.parts[index]; p != nil {
		p.signRedacted()
		p.End()
		delete(d.parts, index)
	}
}

// signRedacted stores encrypted reasoning whole, because pieces of base64 cannot be joined.
func (p *part) signRedacted() {
	if p.Redacted {
		p.ThinkingSignature = base64.StdEncoding.EncodeToString(p.redacted)
	}
}

func (d *decoder) count(u usage) {
	*d.reply.Usage = llm.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
	for _, write := range u.Writes {
		if write.TTL == "1h" {
			d.reply.Usage.CacheWrite1h += write.Tokens
		}
	}
}
