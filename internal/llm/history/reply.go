package history

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
)

// The strictest provider's limits.
const (
	maxCallID   = 40
	maxToolName = 64
)

// reply returns an assistant message as the model may see it, and the ids that its calls had in the session.
// It returns nil for a turn that failed or says nothing. Of an aborted turn the text stays, since the user saw it.
func (b *Builder) reply(stored *llm.Message) (reply *llm.Message, storedIDs []string) {
	if stored.StopReason == llm.StopError {
		return nil, nil
	}
	own, aborted := stored.From(b.model), stored.StopReason == llm.StopAborted
	var content llm.Content
	speaks := false
	for _, block := range stored.Content {
		if !own || aborted {
			block.TextSignature, block.ThoughtSignature = "", ""
		}
		switch {
		case block.Type == llm.BlockText && (!blank(block.Text) || block.TextSignature != ""):
			speaks = speaks || !blank(block.Text)
			block.Text = validText(block.Text)
		case aborted:
			continue
		case block.Type == llm.BlockToolCall:
			speaks, storedIDs = true, append(storedIDs, block.ID)
			b.mendCall(&block, own)
		case block.Type == llm.BlockThinking && own && (!blank(block.Thinking) || block.ThinkingSignature != ""):
		case block.Type == llm.BlockThinking && !blank(block.Thinking) && !block.Redacted:
			block = llm.Text(validText(block.Thinking))
		default:
			continue
		}
		content = append(content, block)
	}
	if !speaks {
		return nil, nil
	}
	changed := *stored
	changed.Content = content
	return &changed, storedIDs
}

// mendCall gives a call a usable name, an object for arguments, and an id that no other call has.
func (b *Builder) mendCall(call *llm.Block, own bool) {
	if !isPlainName(call.Name, maxToolName) {
		call.Name = "unknown_tool"
	}
	if call.Arguments.Kind() != '{' {
		call.Arguments = jsonx.Value("{}")
	}
	// The Responses API joins two ids with a bar; it is the first that pairs a call with its result.
	pairing, _, _ := strings.Cut(call.ID, "|")
	usable := isPlainName(call.ID, maxCallID) || own && pairing != ""
	if !usable || b.callIDs[pairing] {
		// Hashing keeps the new id the same from one request, and one process, to the next.
		sum := sha256.Sum256(jsonx.MustMarshal([]any{call.ID, len(b.callIDs)}))
		call.ID = "call_" + hex.EncodeToString(sum[:12])
		pairing = call.ID
	}
	b.callIDs[pairing] = true
}

func isPlainName(name string, maxLength int) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= maxLength && strings.Trim(name, plain) == ""
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
