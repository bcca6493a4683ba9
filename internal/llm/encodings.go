package llm

import (
	"bytes"
	"slices"
)

// Encodings remembers the wire form of a conversation's messages and tools. An entry is valid for as long as the model stays
// the same, because messages never change. It serves one request at a time. A nil *Encodings remembers nothing.
type Encodings struct {
	model *Model
	wire  map[*Message][]byte
	tools struct {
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
		last.model, last.cache, last.declared, last.wire = req.Model, req.Cache, slices.Clone(req.Tools), encode()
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
