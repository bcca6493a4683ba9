package jsonx

import (
	"bytes"
	"reflect"
	"slices"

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

// Object is the reverse of Members. It leaves out those without a value.
func Object(members []Member) Value {
	var parts [][]byte
	for _, member := range members {
		if member.Value != nil {
			parts = append(parts, slices.Concat(MustMarshal(member.Name), Value(":"), member.Value))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}

// Same reports whether JavaScript would read two values alike, but for the order of members.
func Same(a, b Value) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) == len(b)
	}
	var first, second any
	return bytes.Equal(a, b) || Unmarshal(a, &first) == nil && Unmarshal(b, &second) == nil &&
		reflect.DeepEqual(first, second)
}
