package llm

// Encodings remembers the wire form of a conversation's messages. An entry is valid for as long as the model stays
// the same, because messages never change. It serves one request at a time. A nil *Encodings remembers nothing.
type Encodings struct {
	model *Model
	wire  map[*Message][]byte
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
