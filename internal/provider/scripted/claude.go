package scripted

import (
	"errors"
	"strings"
)

const bindingBeta = "thinking-binding-controls-2026-08-01"

// isRecentClaude reports whether a model is one that always thinks, and binds its thinking to the prompt before it.
// A gateway's name for it counts too.
func isRecentClaude(model string) bool {
	return strings.Contains(model, "opus-5-5") || strings.Contains(model, "opus-9")
}

func (b *anthropicRequest) checkThinking(req *Request) error {
	switch kind := b.Thinking.Type; {
	case b.Thinking.Binding.OnMismatch != "" && !strings.Contains(req.Header.Get("Anthropic-Beta"), bindingBeta):
		return errors.New("thinking.adaptive.block_binding: Extra inputs are not permitted")
	case isRecentClaude(b.Model) && (kind == "disabled" || kind == "enabled"):
		return errors.New(`"thinking.type.` + kind + `" is not supported for this model. ` +
			`Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`)
	}
	return nil
}

// binding is the end of a signature, which ties it to as much of a request as has been parsed.
func binding(req *Request) string {
	if !isRecentClaude(req.Model) {
		return ""
	}
	messages := req.Messages
	if req.asSent != nil {
		messages = req.asSent
	}
	return "." + req.sign(encode([]any{req.System, req.Tools, messages}))
}

// unbind checks the thinking of a message against what came before, and takes the binding off its signatures.
func (b *anthropicRequest) unbind(req *Request, blocks []anthropicBlock) (kept []anthropicBlock, err error) {
	for _, block := range blocks {
		bound := true
		if block.Type == "thinking" {
			block.Signature, bound = strings.CutSuffix(block.Signature, binding(req))
		}
		if bound {
			kept = append(kept, block)
		} else if b.Thinking.Binding.OnMismatch != "drop_block" {
			return nil, errors.New(
				"invalid `signature` in `thinking` block: the block is bound to a different conversation",
			)
		}
	}
	return kept, nil
}
