package completions

import (
	"cmp"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type chunk struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Error   any    `json:"error"`
	Usage   *usage `json:"usage"`
	Choices []struct {
		Delta delta `json:"delta"`
		// Message is the whole reply. Some servers send it in place of deltas, and some after them.
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
		NativeReason string `json:"native_finish_reason"`
		Usage        *usage `json:"usage"` // Moonshot puts it here.
	} `json:"choices"`
}

type delta struct {
	Content          wire.Prose    `json:"content"`
	Refusal          string        `json:"refusal"`
	ReasoningContent wire.Prose    `json:"reasoning_content"`
	Reasoning        wire.Prose    `json:"reasoning"`
	ReasoningText    wire.Prose    `json:"reasoning_text"`
	Opaque           string        `json:"reasoning_opaque"`
	Details          []jsonx.Value `json:"reasoning_details"`
	Blocks           []claudeBlock `json:"thinking_blocks"`
	Calls            []callDelta   `json:"tool_calls"`
	// Function is a call in the form that came before tools.
	Function *function `json:"function_call"`
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	CacheHits     int `json:"prompt_cache_hit_tokens"` // DeepSeek's name.
	Cached        int `json:"cached_tokens"`           // Kimi's name.
	NumCached     int `json:"num_cached_tokens"`       // Mistral's name.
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

// NewDecoder returns the decoder for another API whose replies are those of this one.
func NewDecoder(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply} }

func (d *decoder) Event(data []byte) error {
	var c chunk
	if err := wire.Parse(data, &c); err != nil {
		return err
	}
	if wire.IsError(c.Error) {
		return wire.StreamFailure(data)
	}
	d.reply.Identify(c.ID, c.Model)
	d.count(c.Usage)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	d.started = true
	if c.Usage == nil {
		d.count(choice.Usage)
	}
	d.add(&choice.Delta)
	if choice.Message != nil && d.text == nil && d.thinking == nil && d.calls.last == nil {
		d.add(choice.Message)
	}
	return d.stop(choice.FinishReason, choice.NativeReason)
}

func (d *decoder) add(delta *delta) {
	d.think(delta)
	if text := delta.Content.Join("") + delta.Refusal; text != "" {
		if d.text == nil {
			d.text = d.reply.Open(llm.Block{Type: llm.BlockText})
		}
		d.text.Add(text)
	}
	if delta.Function != nil && len(delta.Calls) == 0 {
		delta.Calls = []callDelta{{Function: *delta.Function}}
	}
	for _, call := range delta.Calls {
		d.calls.add(d.reply, call)
	}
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
	text := delta.Content.Thinking
	switch {
	case delta.ReasoningContent.All() != "":
		text, d.reasoning.Field = delta.ReasoningContent.All(), "reasoning_content"
	case delta.Reasoning.All() != "":
		text, d.reasoning.Field = delta.Reasoning.All(), "reasoning"
	case delta.ReasoningText.All() != "":
		text, d.reasoning.Field = delta.ReasoningText.All(), "reasoning_text"
	case text == "" && delta.Opaque == "" && len(delta.Details) == 0 && len(delta.Blocks) == 0:
		return
	}
	for _, piece := range delta.Blocks {
		d.reply.Count(piece.Thinking, piece.Signature, piece.Data)
		d.reasoning.addBlock(piece)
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
	read, written := cmp.Or(u.PromptDetails.Cached, u.CacheHits, u.Cached, u.NumCached), u.PromptDetails.CacheWrite
	*d.reply.Usage = llm.Usage{
		Input: max(u.Prompt-read-written, 0), Output: u.Completion, CacheRead: read, CacheWrite: written,
		Reasoning: cmp.Or(u.CompletionDetails.Reasoning, u.Reasoning),
	}
	d.reply.Bill(u.Charge)
}

// stop takes a finish reason, and the one that OpenRouter had from its provider.
func (d *decoder) stop(reason, native string) error {
	if strings.EqualFold(native, "malformed_response") && d.text == nil && d.calls.last == nil {
		reason, native = native, ""
	}
	return wire.Finish(d.reply, reason, native)
}
