package wire

import (
	"encoding/binary"
	"io"
	"iter"
	"net"
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Object is a JSON object under construction.
type Object = map[string]any

// Items is encoded JSON values, each preceded by a comma.
type Items []byte

// Encode turns values into Items. The values hold no JSON that has not been parsed once, so they cannot fail.
func Encode(values ...any) Items { return appendItems(nil, values) }

// Blocks encodes content block by block, and leaves out those that come back nil.
func Blocks(content llm.Content, encode func(llm.Block) Object) (blocks []any) {
	for _, b := range content {
		if block := encode(b); block != nil {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func appendItems(items Items, values []any) Items {
	for _, value := range values {
		items = append(append(items, ','), jsonx.MustMarshal(value)...)
	}
	return items
}

// MessageEncoder gives the wire form of a message. The images of a tool's result are apart where an API wants them
// after all results of the turn. It may depend on nothing but the message and the model.
type MessageEncoder func(*llm.Message) (own, images []any)

// Cached encodes a message the first time that its conversation sends it.
func Cached(req *llm.Request, m *llm.Message, encode MessageEncoder) (own, images Items) {
	const header = 4 // The length of own.
	entry := req.Encodings.Get(req.Model, m, func(m *llm.Message) []byte {
		own, images := encode(m)
		entry := appendItems(make(Items, header), own)
		binary.BigEndian.PutUint32(entry, uint32(len(entry)))
		return appendItems(entry, images)
	})
	split := binary.BigEndian.Uint32(entry)
	return entry[header:split], entry[split:]
}

// Declarations is a body's field "tools", encoded.
type Declarations []byte

// Declare encodes a conversation's tools when they change. They may depend on nothing else but the model and Cache.
func Declare(req *llm.Request, declare func() []Object) Declarations {
	return req.Encodings.Tools(req, func() []byte { return jsonx.MustMarshal(declare()) })
}

// Turns yields each message alone, except that the results of one turn's calls come together.
func Turns(messages []*llm.Message) iter.Seq[[]*llm.Message] {
	return func(yield func([]*llm.Message) bool) {
		for rest := messages; len(rest) > 0; {
			n := 1
			for rest[0].Role == llm.RoleToolResult && n < len(rest) && rest[n].Role == llm.RoleToolResult {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Body is a JSON object as a sequence of slices, so that history is sent from its cache with no copy and no check.
type Body struct {
	// fields are those of the first piece: all but the tools and the conversation.
	fields Object
	pieces [][]byte
	// glue backs the small pieces between messages, which would otherwise cost an allocation each.
	glue []byte
	// fresh is set while the innermost open list is empty.
	fresh bool
}

// NewBody starts a body with its fields, and opens the list of the conversation. Close must follow.
func NewBody(fields Object, list string) *Body {
	delete(fields, list)
	tools, declared := fields["tools"].(Declarations)
	if declared {
		delete(fields, "tools")
	}
	b := &Body{fields: fields, pieces: [][]byte{unclosed(fields)}, fresh: true}
	if declared {
		b.pieces = append(b.pieces, b.join(`,"tools":`), tools)
	}
	b.pieces = append(b.pieces, b.join(`,"`, list, `":[`))
	return b
}

func unclosed(fields Object) []byte {
	object := jsonx.MustMarshal(fields)
	return object[:len(object)-1]
}

func (b *Body) omit(names []string) {
	for _, name := range names {
		delete(b.fields, name)
		b.pieces[0] = unclosed(b.fields)
	}
}

// Add puts items in the open list.
func (b *Body) Add(batches ...Items) {
	for _, items := range batches {
		if len(items) == 0 {
			continue
		}
		if b.fresh {
			items, b.fresh = items[1:], false
		}
		b.pieces = append(b.pieces, items)
	}
}

// AddTurn puts {"role": role, list: [batches]} in the open list, unless the batches are empty.
func (b *Body) AddTurn(role, list string, batches ...Items) {
	if !slices.ContainsFunc(batches, func(items Items) bool { return len(items) > 0 }) {
		return
	}
	b.Add(b.join(`,{"role":"`, role, `","`, list, `":[`))
	b.fresh = true
	b.Add(batches...)
	b.Close()
}

// AmendTurn adds a member to the last item of the turn that was just added.
func (b *Body) AmendTurn(name string, value any) {
	last := len(b.pieces) - 2
	if last < 0 {
		return
	}
	item := b.pieces[last]
	member := b.join(`,"`, name, `":`, string(jsonx.MustMarshal(value)), "}")
	b.pieces = slices.Replace(b.pieces, last, last+1, item[:len(item)-1], member)
}

// Close ends the open list, and the object round it.
func (b *Body) Close() { b.pieces = append(b.pieces, b.join("]}")) }

func (b *Body) join(texts ...string) []byte {
	start := len(b.glue)
	for _, text := range texts {
		b.glue = append(b.glue, text...)
	}
	return b.glue[start:]
}

func (b *Body) size() (n int64) {
	for _, piece := range b.pieces {
		n += int64(len(piece))
	}
	return n
}

func (b *Body) open() io.ReadCloser { return &unsent{slices.Clone(b.pieces)} }

// unsent is what is left of a body.
type unsent struct{ net.Buffers }

func (*unsent) Close() error { return nil }
