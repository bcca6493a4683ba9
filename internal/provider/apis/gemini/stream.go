package gemini

import (
	"cmp"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

type chunk struct {
	ID         string `json:"responseId"`
	Error      any    `json:"error"`
	Candidates []struct {
		Content struct {
			Parts []part `json:"parts"`
		} `json:"content"`
		FinishReason  string `json:"finishReason"`
		FinishMessage string `json:"finishMessage"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason  string `json:"blockReason"`
		BlockMessage string `json:"blockReasonMessage"`
	} `json:"promptFeedback"`
	Usage *struct {
		Prompt     int `json:"promptTokenCount"`
		ToolPrompt int `json:"toolUsePromptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type decoder struct {
	reply *wire.Reply
	// prose is the text or thinking that is still growing, or nil.
	prose *wire.Part
}

func (d *decoder) Event(data []byte) error {
	var c chunk
	if err := wire.Parse(data, &c); err != nil {
		return err
	}
	d.reply.Identify(c.ID, "")
	if u := c.Usage; u != nil {
		*d.reply.Usage = llm.Usage{
			Input: max(u.Prompt-u.Cached, 0) + u.ToolPrompt, CacheRead: u.Cached,
			Output: u.Candidates + u.Thoughts, Reasoning: u.Thoughts,
		}
	}
	switch {
	case wire.IsError(c.Error):
		return wire.StreamFailure(data)
	case c.Feedback.BlockReason != "" && c.Feedback.BlockReason != "BLOCKED_REASON_UNSPECIFIED":
		return wire.Stopped(llm.Refused, c.Feedback.BlockReason,
			cmp.Or(c.Feedback.BlockMessage, "the prompt was blocked"))
	case len(c.Candidates) == 0:
		return nil
	}
	candidate := &c.Candidates[0]
	for _, p := range candidate.Content.Parts {
		if p.Call != nil {
			d.call(p)
		} else if p.Image == nil {
			// A part may hold a signature alone.
			p.Text = cmp.Or(p.Text, new(""))
			d.say(p)
		}
	}
	return wire.Finish(d.reply, candidate.FinishReason, candidate.FinishMessage)
}

func (*decoder) End() {}

func (d *decoder) say(p part) {
	kind := llm.BlockText
	if p.Thought {
		kind = llm.BlockThinking
	}
	if *p.Text == "" && p.Signature == "" {
		return
	}
	if d.prose == nil || d.prose.Type != kind {
		d.prose.End()
		d.prose = d.reply.Open(llm.Block{Type: kind})
	}
	d.prose.Add(*p.Text)
	d.reply.Count(p.Signature)
	if p.Thought {
		d.prose.ThinkingSignature = cmp.Or(p.Signature, d.prose.ThinkingSignature)
	} else {
		d.prose.TextSignature = cmp.Or(p.Signature, d.prose.TextSignature)
	}
}

func (d *decoder) call(p part) {
	d.prose.End()
	d.prose = nil
	call := d.reply.Open(llm.Block{
		Type: llm.BlockToolCall, ID: p.Call.ID, Name: p.Call.Name, ThoughtSignature: p.Signature,
	})
	call.Add(string(p.Call.Args))
	call.End()
}
