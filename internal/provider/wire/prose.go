package wire

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// Prose is text as servers send it: a string, a typed part, or a list of either.
type Prose struct {
	texts []string
	// Thinking is the text of the parts whose type says that they are no answer.
	Thinking string
}

// Join returns the text of the other parts.
func (p Prose) Join(separator string) string { return strings.Join(p.texts, separator) }

// All returns the text of all parts.
func (p Prose) All() string { return p.Thinking + p.Join("") }

// UnmarshalJSONFrom passes over parts that hold no text, such as references.
func (p *Prose) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	return p.add(value, 0)
}

func (p *Prose) add(value jsonx.Value, depth int) (err error) {
	const maxDepth = 8
	switch kind := value.Kind(); {
	case depth > maxDepth:
	case kind == '"':
		text, _ := jsontext.AppendUnquote(nil, value) // The error only reports that broken Unicode was replaced.
		p.texts = append(p.texts, string(text))
	case kind == '0': // A token that is all digits, which a proxy took for a number.
		p.texts = append(p.texts, string(value))
	case kind == '[':
		var parts []jsonx.Value
		err = jsonx.Unmarshal(value, &parts)
		for i := 0; err == nil && i < len(parts); i++ {
			err = p.add(parts[i], depth+1)
		}
	case kind == '{':
		return p.addPart(value, depth+1)
	}
	return err
}

func (p *Prose) addPart(value jsonx.Value, depth int) error {
	var part map[string]jsonx.Value
	if err := jsonx.Unmarshal(value, &part); err != nil {
		return err
	}
	var inner Prose
	for _, member := range []string{"thinking", "summary", "text", "refusal"} {
		if err := inner.add(part[member], depth); err != nil {
			return err
		}
	}
	if kind := string(part["type"]); kind == `"thinking"` || kind == `"reasoning"` {
		p.Thinking += inner.All()
	} else if inner.texts != nil {
		p.texts = append(p.texts, inner.Join(""))
	}
	return nil
}
