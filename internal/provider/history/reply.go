package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/provider/apis"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// The limits of the strictest provider, and of the Responses API.
const (
	maxCallID          = 40
	maxToolName        = 64
	maxResponsesCallID = 64
	shortCallID        = 9
)

// reply returns an assistant message as the model may see it, and the ids that its calls had in the session.
// It returns nil for a turn that failed or says nothing. Of an aborted turn the text stays, since the user saw it.
func (b *Builder) reply(stored *llm.Message) (reply *llm.Message, storedIDs []string) {
	if stored.StopReason == llm.StopError {
		return nil, nil
	}
	own, aborted := stored.From(b.model), stored.StopReason == llm.StopAborted
	own = own && !aborted && b.claimSignatures(stored)
	var content llm.Content
	speaks := false
	for _, block := range stored.Content {
		if !own {
			block.TextSignature, block.ThoughtSignature = "", ""
		}
		switch {
		case block.Type == llm.BlockText && (!blank(block.Text) || block.TextSignature != ""):
			speaks = speaks || !blank(block.Text)
			block.Text = validText(block.Text)
		case aborted:
			continue
		case block.Type == llm.BlockToolCall:
			speaks = true
			storedIDs = append(storedIDs, block.ID)
			b.mendCall(&block, own)
		case block.Type != llm.BlockThinking:
			continue
		case own && block.ThinkingSignature != "":
		case block.Redacted || blank(block.Thinking):
			continue
		case !own:
			block = llm.Text(validText(block.Thinking))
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

// claimSignatures reports false for a turn that repeats an earlier one's reasoning. On the Responses API a
// signature holds an id, which a request may use once.
func (b *Builder) claimSignatures(stored *llm.Message) bool {
	if b.api.CallIDs != apis.ItemIDs {
		return true
	}
	for _, block := range stored.Content {
		if signature := cmp.Or(block.ThinkingSignature, block.TextSignature); signature != "" {
			if b.signatures[signature] {
				return false
			}
			b.signatures[signature] = true
		}
	}
	return true
}

// mendCall gives a call a usable name, an object for arguments, and an id that no other call has.
func (b *Builder) mendCall(call *llm.Block, own bool) {
	if !isPlainName(call.Name, maxToolName) {
		call.Name = "unknown_tool"
	}
	call.Arguments = mendArguments(call.Arguments)
	pairing, usable := call.ID, isPlainName(call.ID, maxCallID)
	switch {
	case b.api.CallIDs == apis.ShortIDs:
		usable = usable && len(call.ID) == shortCallID && !strings.ContainsAny(call.ID, "_-")
	case own && b.api.CallIDs == apis.ItemIDs:
		// It joins two ids with a bar; it is the first that pairs a call with its result.
		pairing, _, _ = strings.Cut(call.ID, "|")
		usable = isPlainName(pairing, maxResponsesCallID)
	case own && b.api.CallIDs == apis.OwnIDs:
		usable = call.ID != "" && len(call.ID) <= maxCallID &&
			!strings.ContainsFunc(call.ID, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII })
	}
	for !usable || b.callIDs[pairing] {
		// Hashing keeps the new id the same from one request, and one process, to the next.
		sum := sha256.Sum256(jsonx.MustMarshal([]any{call.ID, len(b.callIDs)}))
		call.ID = "call_" + hex.EncodeToString(sum[:12])
		if b.api.CallIDs == apis.ShortIDs {
			call.ID = hex.EncodeToString(sum[:])[:shortCallID]
		}
		pairing, usable = call.ID, true
	}
	b.callIDs[pairing] = true
}

// mendArguments keeps sound arguments byte for byte. JavaScript stores half a surrogate pair, which providers refuse.
func mendArguments(arguments jsonx.Value) jsonx.Value {
	if arguments.Kind() == '{' {
		if arguments.IsValid(jsontext.AllowDuplicateNames(true)) {
			return arguments
		}
		if mended, err := jsontext.AppendFormat(nil, arguments, jsonx.Options); err == nil {
			return mended
		}
	}
	return jsonx.Value("{}")
}

func isPlainName(name string, maxLength int) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= maxLength && strings.Trim(name, plain) == ""
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
