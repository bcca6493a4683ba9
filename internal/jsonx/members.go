package jsonx

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is a name in an object, with its value.
type Member struct {
	Name  string
	Value Value
}

// Members returns an object's members in their order. Nothing and null have none; anything else is not ok.
func Members(object Value) (members []Member, ok bool) {
	if len(object) == 0 || object.Kind() == jsontext.KindNull {
		return nil, true
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(object), Options)
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != jsontext.KindBeginObject {
		return nil, false
	}
	for decoder.PeekKind() != jsontext.KindEndObject {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		members = append(members, Member{name, value.Clone()})
	}
	return members, true
}
