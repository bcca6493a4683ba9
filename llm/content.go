package llm

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// BlockType says which of a block's fields are in use.
type BlockType string

// The kinds of content.
const (
	BlockText     BlockType = "text"
	BlockImage    BlockType = "image"
	BlockThinking BlockType = "thinking"
	BlockToolCall BlockType = "toolCall"
)

// Block is one piece of a message. Signatures mean something only to the wire API that wrote them.
type Block struct {
	Type BlockType `json:"type"`

	Text          string `json:"text,omitzero"`
	TextSignature string `json:"textSignature,omitzero"`

	// Data is an image in base64.
	Data     string `json:"data,omitzero"`
	MimeType string `json:"mimeType,omitzero"`

	Thinking          string `json:"thinking,omitzero"`
	ThinkingSignature string `json:"thinkingSignature,omitzero"`
	Redacted          bool   `json:"redacted,omitzero"`

	ID               string      `json:"id,omitzero"`
	Name             string      `json:"name,omitzero"`
	Arguments        jsonx.Value `json:"arguments,omitzero"`
	ThoughtSignature string      `json:"thoughtSignature,omitzero"`
	// Malformed marks a call whose arguments were no JSON object. Arguments is then {}, and the call must not run.
	Malformed bool `json:"-"`

	// Unknown keeps the members that only Pi knows.
	Unknown jsonx.Value `json:",embed"`
}

// Text returns a text block.
func Text(text string) Block { return Block{Type: BlockText, Text: text} }

// Image returns an image block for base64 data.
func Image(mimeType, data string) Block {
	return Block{Type: BlockImage, MimeType: mimeType, Data: data}
}

// MarshalJSONTo also writes the members that Pi's format requires of the type when they are empty.
func (b *Block) MarshalJSONTo(enc *jsontext.Encoder) error {
	type members Block
	out := struct {
		*members
		Text     *string `json:"text,omitzero"`
		Thinking *string `json:"thinking,omitzero"`
		Name     *string `json:"name,omitzero"`
	}{members: (*members)(b)}
	switch b.Type {
	case BlockText:
		out.Text = &b.Text
	case BlockThinking:
		out.Thinking = &b.Thinking
	case BlockToolCall:
		out.Name = &b.Name
	default:
		return json.MarshalEncode(enc, out.members)
	}
	return json.MarshalEncode(enc, &out)
}

// Content is the blocks of a message.
type Content []Block

// Text joins the text blocks with line breaks.
func (c Content) Text() string {
	var texts []string
	for i := range c {
		if c[i].Type == BlockText {
			texts = append(texts, c[i].Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Of returns the blocks of one type, in order.
func (c Content) Of(kind BlockType) Content {
	var blocks Content
	for i := range c {
		if c[i].Type == kind {
			blocks = append(blocks, c[i])
		}
	}
	return blocks
}

// UnmarshalJSONFrom accepts a bare string as one text block.
func (c *Content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != jsontext.KindString {
		return json.UnmarshalDecode(dec, (*[]Block)(c))
	}
	token, err := dec.ReadToken()
	*c = Content{Text(token.String())}
	return err
}
