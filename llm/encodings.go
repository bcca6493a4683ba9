package llm

import (
	"bytes"
	"cmp"
	"slices"
)

// Encodings remembers the wire form of a conversation's messages and tools. An entry is valid for as long as the model
// stays the same, because messages never change. It serves one request at a time. A nil *Encodings remembers nothing.
type Encodings struct {
	model *Model
	wire  map[*Message][]byte
	// unsigned holds what is sent in place of each message whose thinking a provider has refused.
	unsigned map[*Message]*Message
	tools    struct {
		model    *Model
		cache    CacheRetention
		declared []Tool
		wire     []byte
	}
}

// Tools returns the wire form of a request's tools, calling encode only if the last request's may differ.
func (e *Encodings) Tools(req *Request, encode func() []byte) []byte {
	if e == nil {
		return encode()
	}
	same := func(a, b Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
	}
	last := &e.tools
	if last.model != req.Model || last.cache != req.Cache || !slices.EqualFunc(last.declared, req.Tools, same) {
		last.wire = encode()
		last.model = req.Model
		last.cache = req.Cache
		last.declared = slices.Clone(req.Tools)
	}
	return last.wire
}

// Get returns the wire form of a message, calling encode only the first time.
func (e *Encodings) Get(model *Model, message *Message, encode func(*Message) []byte) []byte {
	if e == nil {
		return encode(message)
	}
	if e.model != model {
		e.model, e.wire = model, map[*Message][]byte{}
	}
	wire, ok := e.wire[message]
	if !ok {
		wire = encode(message)
		e.wire[message] = wire
	}
	return wire
}

// DropThinking has the messages sent without their thinking and signatures from now on, and reports whether any still
// had some. Later thinking is bound to that form of them, so they must not go back to the other.
func (e *Encodings) DropThinking(messages []*Message) (dropped bool) {
	isSigned := func(b Block) bool { return b.ThinkingSignature+b.TextSignature+b.ThoughtSignature != "" }
	for _, m := range messages {
		if e.unsigned[m] != nil || !slices.ContainsFunc(m.Content, isSigned) {
			continue
		}
		bare := *m
		bare.Content = nil
		for _, block := range m.Content {
			if block.Type == BlockThinking {
				block = Block{Type: BlockThinking} // No API is sent this, but Responses must know that there was some.
			}
			block.TextSignature, block.ThoughtSignature = "", ""
			bare.Content = append(bare.Content, block)
		}
		if e.unsigned == nil {
			e.unsigned = map[*Message]*Message{}
		}
		e.unsigned[m], dropped = &bare, true
	}
	return dropped
}

// WithoutDroppedThinking returns the messages as DropThinking has left them.
func (e *Encodings) WithoutDroppedThinking(messages []*Message) []*Message {
	if e == nil || e.unsigned == nil {
		return messages
	}
	sent := make([]*Message, len(messages))
	for i, m := range messages {
		sent[i] = cmp.Or(e.unsigned[m], m)
	}
	return sent
}
