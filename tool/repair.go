package tool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// maxInteger is the largest whole number that every reader of JSON agrees on.
const maxInteger = 1<<53 - 1

type members = map[string]jsonx.Value

func (s *schema) repairArguments(raw jsonx.Value) (jsonx.Value, error) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || string(raw) == "null" {
		raw = jsonx.Value("{}")
	}
	if !raw.IsValid(jsonx.Options) {
		return nil, errors.New("the arguments are not valid JSON")
	}
	return s.repair(make([]byte, 0, len(raw)), raw, "")
}

// repair appends the canonical form of a valid JSON value. where is its place in the arguments, for errors.
func (s *schema) repair(out []byte, value jsonx.Value, where string) ([]byte, error) {
	var ok bool
	switch s.kind {
	case anyKind:
		var decoded any
		err := jsonx.UnmarshalExact(value, &decoded)
		return append(out, jsonx.MustMarshal(decoded)...), err
	case arrayKind:
		return s.repairArray(out, Unwrap(value), where)
	case objectKind:
		var given members
		if object := Unwrap(value); object.Kind() == jsontext.KindBeginObject &&
			jsonx.Unmarshal(object, &given) == nil {
			return s.repairObject(out, given, where)
		}
		if name := s.essence(); name != "" && where != "" && value.Kind() == jsontext.KindString {
			return s.repairObject(out, members{name: value}, where)
		}
	default:
		out, ok = s.repairScalar(out, value)
	}
	if !ok {
		return nil, fmt.Errorf("%s must be %s, not %.60s", cmp.Or(where, "the arguments"), s.expected(), string(value))
	}
	return out, nil
}

// essence names the string that an object can be written as, which is its only required property, or returns "".
func (s *schema) essence() string {
	required := slices.DeleteFunc(slices.Clone(s.properties), func(p property) bool { return p.optional })
	if len(required) != 1 || required[0].kind != stringKind {
		return ""
	}
	return required[0].name
}

func (s *schema) expected() string {
	switch {
	case len(s.enum) > 0:
		return "one of " + s.outline()
	case s.kind == integerKind || s.kind == objectKind:
		return "an " + string(s.kind)
	}
	return "a " + string(s.kind)
}

func (s *schema) repairScalar(out []byte, value jsonx.Value) (_ []byte, ok bool) {
	if k := value.Kind(); k == jsontext.KindBeginObject || k == jsontext.KindBeginArray || k == jsontext.KindNull {
		return nil, false
	}
	text := textOf(value)
	switch s.kind {
	case booleanKind:
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		return strconv.AppendBool(out, truth), err == nil
	case integerKind, numberKind:
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if s.kind == integerKind {
			ok = number == math.Trunc(number) && math.Abs(number) <= maxInteger
			return strconv.AppendInt(out, int64(number), 10), ok && err == nil
		}
		return strconv.AppendFloat(out, number, 'f', -1, 64), err == nil && math.Abs(number) <= math.MaxFloat64
	}
	if len(s.enum) > 0 && !slices.Contains(s.enum, text) {
		i := slices.IndexFunc(s.enum, func(choice string) bool { return sameName(choice, text) })
		if i < 0 {
			return nil, false
		}
		text = s.enum[i]
	}
	return appendString(out, text), true
}

func (s *schema) repairArray(out []byte, value jsonx.Value, where string) (_ []byte, err error) {
	out = append(out, '[')
	for i, item := range itemsOf(value) {
		out, err = s.element.repair(appendComma(out), item, where+"["+strconv.Itoa(i)+"]")
		if err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func (s *schema) repairObject(out []byte, given members, where string) (_ []byte, err error) {
	if where != "" {
		where += "."
	}
	properties := s.properties
	if s.element != nil {
		for _, key := range slices.Sorted(maps.Keys(given)) {
			properties = append(properties, property{schema: s.element, name: key, optional: true})
		}
	} else {
		given, err = s.claim(given, where)
		if err != nil {
			return nil, err
		}
	}
	out = append(out, '{')
	for _, p := range properties {
		value := given[p.name]
		if p.isAbsent(value) {
			if p.optional {
				continue
			}
			return nil, fmt.Errorf("%s%s is missing", where, p.name)
		}
		out, err = p.repair(appendKey(out, p.name), value, where+p.name)
		if err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// claim files the given members under the names of the properties that they stand for, and drops the rest.
func (s *schema) claim(given members, where string) (members, error) {
	claimed, strays := members{}, members{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value := given[key]
		p := s.propertyFor(key)
		switch {
		case p == nil:
			strays[key] = value
		case p.isAbsent(value), key != p.name && !p.isAbsent(given[p.name]):
		case claimed[p.name] != nil && !bytes.Equal(claimed[p.name], value):
			return nil, fmt.Errorf("%s%s is given twice, under different names", where, p.name)
		default:
			claimed[p.name] = value
		}
	}
	// The members of a list's one item are often found beside the list, or in its place.
	for _, p := range s.properties {
		if p.kind == arrayKind && len(strays) > 0 && p.element.isCompletedBy(strays) {
			items := itemsOf(Unwrap(claimed[p.name]))
			claimed[p.name], strays = jsonx.MustMarshal(append(items, jsonx.MustMarshal(strays))), nil
		}
	}
	return claimed, nil
}

// isCompletedBy reports whether given holds all of the object's required properties, and not just as blanks.
func (s *schema) isCompletedBy(given members) bool {
	claimed, err := s.claim(given, "")
	filled := false
	for _, p := range s.properties {
		if !p.optional {
			if claimed[p.name] == nil {
				return false
			}
			filled = filled || string(claimed[p.name]) != `""`
		}
	}
	return err == nil && filled
}

func (s *schema) propertyFor(key string) *property {
	i := slices.IndexFunc(s.properties, func(p property) bool { return p.name == key })
	if i < 0 {
		i = slices.IndexFunc(s.properties, func(p property) bool {
			return sameName(p.name, key) || slices.ContainsFunc(p.aliases, func(alias string) bool {
				return sameName(alias, key)
			})
		})
	}
	if i < 0 {
		return nil
	}
	return &s.properties[i]
}

// isAbsent knows the ways in which models leave a value out.
func (s *schema) isAbsent(value jsonx.Value) bool {
	if len(value) == 0 || value.Kind() == jsontext.KindNull {
		return true
	}
	takesAnyText := s.kind == anyKind || s.kind == stringKind && len(s.enum) == 0
	return !takesAnyText && isBlank(value)
}

func isBlank(value jsonx.Value) bool {
	return slices.Contains([]string{`null`, `""`, `"null"`}, string(value))
}

// sameName holds old_text, OldText and old-text to be one name.
func sameName(a, b string) bool {
	letters := func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(letters, a), strings.Map(letters, b))
}

// textOf returns the content of a string, and the spelling of anything else.
func textOf(value jsonx.Value) string {
	var text string
	if value.Kind() != jsontext.KindString || jsonx.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// Unwrap returns the object or array that a string spells out, and any other value as it is.
func Unwrap(value jsonx.Value) jsonx.Value {
	if value.Kind() != jsontext.KindString {
		return value
	}
	inner := jsonx.Repair(strings.TrimSpace(textOf(value)))
	if k := inner.Kind(); (k == jsontext.KindBeginObject || k == jsontext.KindBeginArray) &&
		inner.IsValid(jsonx.Options) {
		return inner
	}
	return value
}

// itemsOf takes a lone value for a list of one.
func itemsOf(value jsonx.Value) []jsonx.Value {
	var items []jsonx.Value
	if len(value) > 0 && jsonx.Unmarshal(value, &items) != nil {
		return []jsonx.Value{value}
	}
	return items
}
