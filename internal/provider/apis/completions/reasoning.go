package completions

import (
	"cmp"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// A thinking block's signature says how its reasoning goes back, in one of Pi's three forms: the name of the field
// that it came in, a list of OpenRouter's details, or Copilot's opaque.

type opaque struct {
	Field string `json:"field,omitzero"`
	Value string `json:"reasoning_opaque,omitzero"`
	// Blocks are ours alone. LiteLLM passes on Claude's, and needs them back.
	Blocks []claudeBlock `json:"thinking_blocks,omitzero"`
}

type claudeBlock struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking,omitzero"`
	Signature string `json:"signature,omitzero"`
	Data      string `json:"data,omitzero"`
}

// detail is an entry of reasoning_details. It holds a text, a summary or encrypted data.
type detail struct {
	Type      string      `json:"type"`
	Text      *string     `json:"text,omitzero"`
	Summary   *string     `json:"summary,omitzero"`
	Signature string      `json:"signature,omitzero"`
	ID        string      `json:"id,omitzero"`
	Format    string      `json:"format,omitzero"`
	Index     *int        `json:"index,omitzero"`
	Others    jsonx.Value `json:",embed"`
}

// reasoning gathers the signature of a streaming reply.
type reasoning struct {
	opaque
	details []detail
	// prose is the text or summary of the last detail.
	prose strings.Builder
	// unsigned is the text of a block whose signature is still to come.
	unsigned strings.Builder
}

// addBlock gathers pieces of thinking up to their signature.
func (r *reasoning) addBlock(piece claudeBlock) {
	r.unsigned.WriteString(piece.Thinking)
	if piece.Signature != "" || piece.Data != "" {
		piece.Thinking = r.unsigned.String()
		r.Blocks = append(r.Blocks, piece)
		r.unsigned.Reset()
	}
}

// add merges the pieces of a text or summary into one detail.
func (r *reasoning) add(piece detail) {
	last := len(r.details) - 1
	continues := last >= 0 && r.details[last].Type == piece.Type && piece.Type != "reasoning.encrypted" &&
		(piece.Index == nil || r.details[last].Index == nil || *piece.Index == *r.details[last].Index)
	if !continues {
		r.details = append(r.details, piece)
		last++
		r.prose.Reset()
	}
	d := &r.details[last]
	d.Signature = cmp.Or(d.Signature, piece.Signature)
	d.ID = cmp.Or(d.ID, piece.ID)
	d.Format = cmp.Or(d.Format, piece.Format)
	d.Index = cmp.Or(d.Index, piece.Index)
	r.prose.WriteString(*cmp.Or(piece.Text, piece.Summary, new("")))
	switch d.Type {
	case "reasoning.text":
		d.Text = new(r.prose.String())
	case "reasoning.summary":
		d.Summary = new(r.prose.String())
	}
}

func (r *reasoning) signature() string {
	switch {
	case r.details != nil:
		return string(jsonx.MustMarshal(r.details))
	case r.Value != "" || r.Blocks != nil:
		return string(jsonx.MustMarshal(r.opaque))
	default:
		return r.Field
	}
}

// replayReasoning gives an assistant message its reasoning in the form in which that arrived.
func replayReasoning(message wire.Object, m *llm.Message, thoughts string) {
	var details []jsonx.Value
	var replay opaque
	for _, b := range m.Content {
		switch signature := jsonx.Value(b.ThinkingSignature); {
		case signature.Kind() == '[' && details == nil:
			if jsonx.Unmarshal(signature, &details) != nil {
				details = nil
			}
		case signature.Kind() == '{':
			_ = jsonx.Unmarshal(signature, &replay) // A damaged signature is not sent.
		case b.Type == llm.BlockThinking:
			replay.Field = cmp.Or(replay.Field, b.ThinkingSignature)
		case isDetail(b.ThoughtSignature): // Older sessions keep an encrypted one with its call.
			details = append(details, jsonx.Value(b.ThoughtSignature))
		}
	}
	if len(details) > 0 {
		message["reasoning_details"] = details
		return
	}
	if replay.Value != "" {
		message["reasoning_opaque"] = replay.Value
	}
	if replay.Blocks != nil {
		message["thinking_blocks"] = replay.Blocks
	}
	if replay.Field == "reasoning" && m.Provider == "opencode-go" {
		replay.Field = "reasoning_content" // It sends one field and takes the other.
	}
	switch replay.Field {
	case "reasoning_content", "reasoning", "reasoning_text":
		if thoughts != "" {
			message[replay.Field] = thoughts
		}
	case "":
		// It came inside the content. A model that thinks between its calls needs it there, or loses its thread.
		if text, _ := message["content"].(string); thoughts != "" && message["tool_calls"] != nil {
			message["content"] = "<think>\n" + strings.TrimSpace(thoughts) + "\n</think>\n\n" + text
		}
	}
}

func isDetail(signature string) bool {
	var d detail
	return jsonx.Unmarshal([]byte(signature), &d) == nil && d.Type != ""
}
