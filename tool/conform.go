package tool

import (
	"bytes"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// Past these, values stay as they are. A schema that refers to itself could take for ever.
const (
	maxConformDepth = 100
	maxConformBytes = 64 << 20
	// stepBytes is what a look at a value costs, besides its size.
	stepBytes = 64
)

// Conform gives arguments the types that someone else's JSON Schema asks for, where their meaning is plain. It changes
// no value that the schema accepts, and refuses nothing: the schema's owner is the judge.
func Conform(schema, args jsonx.Value) jsonx.Value {
	c := conformer{budget: maxConformBytes}
	if jsonx.UnmarshalExact(schema, &c.root) != nil || !args.IsValid(jsonx.Options) {
		return args
	}
	fitted, _ := c.fit(c.root, bytes.TrimSpace(args))
	if c.budget < 0 {
		return args
	}
	return fitted
}

type conformer struct {
	root          any
	depth, budget int
}

type keywords = map[string]any

// fit returns the value as near to the schema as it gets, and whether that is near enough. Keywords that say nothing
// of types, such as pattern, count as met.
func (c *conformer) fit(schema any, value jsonx.Value) (_ jsonx.Value, ok bool) {
	s, isObject := schema.(keywords)
	if !isObject {
		return value, schema != false
	}
	c.depth, c.budget = c.depth+1, c.budget-stepBytes-len(value)
	defer func() { c.depth-- }()
	if c.depth > maxConformDepth || c.budget < 0 || s["nullable"] == true && value.Kind() == jsontext.KindNull {
		return value, true
	}
	ok = true
	meet := func(fitted jsonx.Value, met bool) { value, ok = fitted, ok && met }
	meet(fitChoices(listOf(s["type"]), value, asType))
	meet(fitChoices(listOf(s["enum"]), value, asConstant))
	if constant, has := s["const"]; has {
		meet(asConstant(constant, value))
	}
	meet(c.fit(c.referent(s["$ref"]), value))
	for _, part := range listOf(s["allOf"]) {
		meet(c.fit(part, value))
	}
	meet(fitChoices(listOf(s["anyOf"]), value, c.fit))
	meet(fitChoices(listOf(s["oneOf"]), value, c.fit))
	if value.Kind() == jsontext.KindBeginObject {
		meet(c.fitMembers(s, value))
	} else if value.Kind() == jsontext.KindBeginArray {
		meet(c.fitItems(s, value))
	}
	return value, ok
}

// fitChoices prefers a choice that takes the value as it is to the first that takes it changed.
func fitChoices(choices []any, value jsonx.Value, fit func(any, jsonx.Value) (jsonx.Value, bool)) (jsonx.Value, bool) {
	best, found := value, len(choices) == 0
	for _, choice := range choices {
		fitted, ok := fit(choice, value)
		if ok && bytes.Equal(fitted, value) {
			return value, true
		} else if ok && !found {
			best, found = fitted, true
		}
	}
	return best, found
}

func (c *conformer) fitMembers(s keywords, object jsonx.Value) (_ jsonx.Value, ok bool) {
	properties, _ := s["properties"].(keywords)
	missing := map[string]bool{}
	for _, name := range listOf(s["required"]) {
		if name, isName := name.(string); isName {
			missing[name] = true
		}
	}
	given, ok := jsonx.Members(object)
	changed := false
	for i, member := range given {
		schema, declared := properties[member.Name]
		if !declared && s["patternProperties"] == nil {
			schema = s["additionalProperties"]
		}
		fitted, met := c.fit(schema, member.Value)
		if !met && declared && !missing[member.Name] && isBlank(member.Value) {
			fitted, met = nil, true
		}
		delete(missing, member.Name)
		given[i].Value, ok, changed = fitted, ok && met, changed || !bytes.Equal(fitted, member.Value)
	}
	if changed {
		object = jsonx.Object(given)
	}
	return object, ok && len(missing) == 0
}

func (c *conformer) fitItems(s keywords, array jsonx.Value) (_ jsonx.Value, ok bool) {
	first, rest := listOf(s["prefixItems"]), s["items"]
	if tuple, old := rest.([]any); old {
		first, rest = tuple, s["additionalItems"]
	}
	items, ok, changed := itemsOf(array), true, false
	for i, item := range items {
		schema := rest
		if i < len(first) {
			schema = first[i]
		}
		fitted, met := c.fit(schema, item)
		items[i], ok, changed = fitted, ok && met, changed || !bytes.Equal(fitted, item)
	}
	if changed {
		array = jsonx.MustMarshal(items)
	}
	return array, ok
}

// referent follows a JSON pointer into the schema. What it cannot find is nil, which accepts everything.
func (c *conformer) referent(reference any) any {
	text, _ := reference.(string)
	pointer, local := strings.CutPrefix(text, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	found := c.root
	for token := range jsontext.Pointer(pointer).Tokens() {
		object, _ := found.(keywords)
		list, _ := found.([]any)
		found = object[token]
		if at, err := strconv.Atoi(token); err == nil && 0 <= at && at < len(list) {
			found = list[at]
		}
	}
	return found
}

// asType returns the value with that type of JSON Schema, if it has it or spells it.
func asType(name any, value jsonx.Value) (_ jsonx.Value, ok bool) {
	spelled := func() string { return strings.TrimSpace(textOf(value)) }
	switch name {
	case "string":
		if value.Kind() == jsontext.KindString {
			return value, true
		}
		return jsonx.MustMarshal(string(value)), !slices.Contains([]jsontext.Kind{'{', '[', 'n'}, value.Kind())
	case "boolean":
		word := strings.ToLower(spelled())
		return jsonx.Value(word), word == "true" || word == "false"
	case "null":
		return jsonx.Value("null"), spelled() == "null"
	case "number":
		number := jsonx.Value(spelled())
		return number, number.Kind() == jsontext.KindNumber && number.IsValid()
	case "integer":
		number, ok := asType("number", value)
		whole, fraction, _ := bytes.Cut(number, []byte("."))
		if value.Kind() == jsontext.KindString && len(bytes.Trim(fraction, "0")) == 0 {
			number = whole
		}
		size, _ := strconv.ParseFloat(string(number), 64) // too large reads as infinite, which is whole
		return number, ok && size == math.Trunc(size)
	case "object":
		value = Unwrap(value)
		return value, value.Kind() == jsontext.KindBeginObject
	case "array":
		value = Unwrap(value)
		return value, value.Kind() == jsontext.KindBeginArray
	}
	return value, true
}

// asConstant takes "2" for 2, and 2 for "2".
func asConstant(constant any, value jsonx.Value) (_ jsonx.Value, ok bool) {
	wanted := jsonx.MustMarshal(constant)
	if textOf(wanted) == textOf(value) && wanted.Kind() != value.Kind() {
		return wanted, true
	}
	return value, jsonx.Same(wanted, value)
}

func listOf(keyword any) []any {
	if list, ok := keyword.([]any); ok || keyword == nil {
		return list
	}
	return []any{keyword}
}
