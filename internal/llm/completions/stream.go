package completions

import (
	"cmp"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/llm/wire"
)

type chunk struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Error   any    `json:"error"`
	Usage   *usage `json:"usage"`
	Choices []struct {
		Delta        delta  `json:"delta"`
		FinishReason string `json:"finish_reason"`
		NativeReason string `json:"native_finish_reason"`
		Usage        *usage `json:"usage"` // Moonshot puts it here.
	} `json:"choices"`
}

type delta struct {
	Content          string        `json:"content"`
	Refusal          string        `json:"refusal"`
	ReasoningContent string        `json:"reasoning_content"`
	Reasoning        string        `json:"reasoning"`
	ReasoningText    string        `json:"reasoning_text"`
	Opaque           string        `json:"reasoning_opaque"`
	Details          []jsonx.Value `json:"reasoning_details"`
	Calls            []callDelta   `json:"tool_calls"`
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	CacheHits     int `json:"prompt_cache_hit_tokens"` // DeepSeek's name.
	Cached        int `json:"cached_tokens"`           // Kimi's name.
	Reasoning     int `json:"reasoning_tokens"`
	PromptDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	wire.Charge
}

// decoder makes at most one block of thinking and one of text, however their deltas interleave.
type decoder struct {
	reply          *wire.Reply
	infersFinish   bool
	started        bool
	text, thinking *wire.Part
	reasoning      reasoning
	calls          calls
}

func (d *decoder) Event(data []byte) error {
	var c chunk
	if err := wire.Parse(data, &c); err != nil {
		return err
	}
	if c.Error != nil {
		return wire.StreamFailure(data)
	}
	d.reply.Identify(c.ID, c.Model)
	d.count(c.Usage)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	if d.started = true; c.Usage == nil {
		d.count(choice.Usage)
	}
	d.think(&choice.Delta)
	if text := choice.Delta.Content + choice.Delta.Refusal; text != "" {
		if d.text == nil {
			d.text = d.reply.Open(llm.Block{Type: llm.BlockText})
		}
		d.text.Add(text)
	}
	for _, call := range choice.Delta.Calls {
		d.calls.add(d.reply, call)
	}
	return d.stop(choice.FinishReason, choice.NativeReason)
}

func (d *decoder) End() {
	if d.thinking != nil {
		d.thinking.ThinkingSignature = d.reasoning.signature()
	}
	if d.infersFinish && d.started && d.reply.StopReason == llm.StopPending {
		d.reply.StopReason = llm.StopDone
	}
}

func (d *decoder) think(delta *delta) {
	// Some servers send the same text in two fields.
	text := cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.ReasoningText)
	switch text {
	case "":
		if delta.Opaque == "" && len(delta.Details) == 0 {
			return
		}
	case delta.ReasoningContent:
		d.reasoning.Field = "reasoning_content"
	case delta.Reasoning:
		d.reasoning.Field = "reasoning"
	default:
		d.reasoning.Field = "reasoning_text"
	}
	d.reasoning.Value = cmp.Or(delta.Opaque, d.reasoning.Value)
	for _, raw := range delta.Details {
		var piece detail
		if jsonx.Unmarshal(raw, &piece) == nil && piece.Type != "" {
			d.reply.Count(string(raw))
			d.reasoning.add(piece)
		}
	}
	if d.thinking == nil {
		d.thinking = d.reply.Open(llm.Block{Type: llm.BlockThinking})
	}
	d.thinking.Add(text)
}

func (d *decoder) count(u *usage) {
	if u == nil {
		return
	}
	read, written := cmp.Or(u.PromptDetails.Cached, u.CacheHits, u.Cached), u.PromptDetails.CacheWrite
	*d.reply.Usage = llm.Usage{
		Input: max(u.Prompt-read-written, 0), Output: u.Completion, CacheRead: read, CacheWrite: written,
		Reasoning: cmp.Or(u.CompletionDetails.Reasoning, u.Reasoning),
	}
	d.reply.Bill(u.Charge)
}

// stop takes a finish reason, and the one that OpenRouter had from its provider.
func (d *decoder) stop(reason, native string) error {
	d.reply.RawStopReason = cmp.Or(reason, d.reply.RawStopReason)
	switch reason {
	case "":
	case "stop", "end", "eos", "tool_calls", "function_call":
		if (native == "MALFORMED_RESPONSE" || native == "malformed_response") && d.text == nil && d.calls.last == nil {
			return wire.Stopped(llm.Transient, native, "")
		}
		d.reply.StopReason = llm.StopDone
	case "length":
		d.reply.StopReason = llm.StopLength
	case "model_context_window_exceeded":
		return wire.Stopped(llm.Overflow, reason, native)
	case "error", "network_error", "insufficient_system_resource":
		return wire.Stopped(llm.Transient, reason, native)
	default:
		return wire.Stopped(llm.Rejected, reason, native)
	}
	return nil
}
