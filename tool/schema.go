package tool

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// kind is a type of JSON Schema.
type kind string

const (
	anyKind     kind = ""
	stringKind  kind = "string"
	booleanKind kind = "boolean"
	integerKind kind = "integer"
	numberKind  kind = "number"
	arrayKind   kind = "array"
	objectKind  kind = "object"
)

// schema is the part of JSON Schema that every provider takes.
type schema struct {
	kind        kind
	description string
	enum        []string
	// element describes the items of an array or the values of a map.
	element    *schema
	properties []property
}

type property struct {
	*schema
	name     string
	aliases  []string
	optional bool
	// hidden is accepted, but not declared.
	hidden bool
}

func schemaOf(t reflect.Type, enclosing []reflect.Type) *schema {
	if slices.Contains(enclosing, t) {
		panic(fmt.Sprintf("tool: the argument type %s contains itself", t))
	}
	enclosing = append(enclosing, t)
	switch k := t.Kind(); {
	case k == reflect.Interface || t == reflect.TypeFor[jsonx.Value]():
		return &schema{kind: anyKind}
	case k == reflect.Pointer:
		return schemaOf(t.Elem(), enclosing)
	case k == reflect.String:
		return &schema{kind: stringKind}
	case k == reflect.Bool:
		return &schema{kind: booleanKind}
	case k >= reflect.Int && k <= reflect.Uint64:
		return &schema{kind: integerKind}
	case k == reflect.Float32 || k == reflect.Float64:
		return &schema{kind: numberKind}
	case k == reflect.Slice:
		return &schema{kind: arrayKind, element: schemaOf(t.Elem(), enclosing)}
	case k == reflect.Map:
		return &schema{kind: objectKind, element: schemaOf(t.Elem(), enclosing)}
	case k == reflect.Struct:
		return &schema{kind: objectKind, properties: propertiesOf(t, enclosing)}
	}
	panic(fmt.Sprintf("tool: the argument type %s has no JSON form", t))
}

func propertiesOf(t reflect.Type, enclosing []reflect.Type) []property {
	var properties []property
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		s := schemaOf(field.Type, enclosing)
		if field.Anonymous && name == "" {
			properties = append(properties, s.properties...)
			continue
		}
		s.description = field.Tag.Get("jsonschema")
		cmp.Or(s.element, s).enum = tagList(field, "enum")
		properties = append(properties, property{
			schema:   s,
			name:     cmp.Or(name, field.Name),
			aliases:  tagList(field, "alias"),
			optional: strings.Contains(options, "omit") || field.Type.Kind() == reflect.Pointer,
			hidden:   field.Tag.Get("declared") == "false",
		})
	}
	return properties
}

func (s *schema) declared() []property {
	return slices.DeleteFunc(slices.Clone(s.properties), func(p property) bool { return p.hidden })
}

func tagList(field reflect.StructField, tag string) []string {
	return strings.FieldsFunc(field.Tag.Get(tag), func(r rune) bool { return r == ',' })
}

// appendJSON writes the schema directly: properties keep their order, and start-up pays for no encoder.
func (s *schema) appendJSON(out []byte) []byte {
	out = append(out, '{')
	if s.kind != anyKind {
		out = appendString(appendKey(out, "type"), string(s.kind))
	}
	if s.description != "" {
		out = appendString(appendKey(out, "description"), s.description)
	}
	out = appendList(out, "enum", s.enum)
	if s.kind == arrayKind {
		out = s.element.appendJSON(appendKey(out, "items"))
	}
	if s.kind == objectKind && s.element == nil {
		var required []string
		out = append(appendKey(out, "properties"), '{')
		for _, p := range s.declared() {
			out = p.appendJSON(appendKey(out, p.name))
			if !p.optional {
				required = append(required, p.name)
			}
		}
		out = appendList(append(out, '}'), "required", required)
	}
	return append(out, '}')
}

// outline is the schema in brief, as in {"path": string, "limit"?: integer}.
func (s *schema) outline() string {
	switch {
	case len(s.enum) > 0:
		return `"` + strings.Join(s.enum, `" | "`) + `"`
	case s.kind == arrayKind:
		return "[" + s.element.outline() + "]"
	case s.kind == objectKind && s.element == nil:
		members := make([]string, len(s.declared()))
		for i, p := range s.declared() {
			mark := ""
			if p.optional {
				mark = "?"
			}
			members[i] = fmt.Sprintf("%q%s: %s", p.name, mark, p.outline())
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return cmp.Or(string(s.kind), "any")
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The error only reports that broken UTF-8 was replaced.
	return out
}

// appendComma separates what comes next from an earlier member of the open object or array, if it has one.
func appendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

func appendKey(out []byte, key string) []byte {
	return append(appendString(appendComma(out), key), ':')
}

func appendList(out []byte, key string, texts []string) []byte {
	if len(texts) == 0 {
		return out
	}
	out = append(appendKey(out, key), '[')
	for _, text := range texts {
		out = appendString(appendComma(out), text)
	}
	return append(out, ']')
}
