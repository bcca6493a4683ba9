package structured

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"archimedes/internal/sys/jsonx"
)

// Schema is a JSON Schema that can be checked against.
type Schema struct {
	text     jsonx.Value
	resolved *jsonschema.Resolved
}

// Parse refuses a schema of which any part could not be enforced. It fetches nothing.
func Parse(text jsonx.Value) (*Schema, error) {
	var root jsonschema.Schema
	if err := root.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	// The library knows two drafts, by one name each. The others differ from these in little.
	isOld := strings.Contains(root.Schema, "draft-0")
	all, open := map[string]*jsonschema.Schema{}, map[*jsonschema.Schema]bool{}
	index(all, "#", &root)
	for _, s := range all {
		if loops(all, open, s) {
			return nil, errors.New("a $ref leads back to itself")
		}
		isOld = isOld || s.ItemsArray != nil || s.DependencySchemas != nil || s.DependencyStrings != nil
		for _, name := range append([]string{s.Type}, s.Types...) {
			if name != "" && !slices.Contains(strings.Fields("null boolean object array number string integer"), name) {
				return nil, fmt.Errorf("%q is no type", name)
			}
		}
	}
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	if isOld {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	}
	resolved, err := root.Resolve(&jsonschema.ResolveOptions{Loader: func(*url.URL) (*jsonschema.Schema, error) {
		return nil, errors.New("a $ref must point into the same file")
	}})
	if err != nil {
		return nil, err
	}
	compact := text.Clone()
	err = compact.Compact()
	return &Schema{text: compact, resolved: resolved}, err
}

// besides returns the schemas that apply to the same value as s.
func besides(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else})
}

// index lists a schema and all its parts by the references that lead to them.
func index(all map[string]*jsonschema.Schema, ref string, s *jsonschema.Schema) {
	if s == nil {
		return
	}
	all[ref] = s
	for _, alias := range []string{"#" + s.Anchor, "#" + s.DynamicAnchor, s.ID} {
		if len(alias) > 1 {
			all[alias] = s
		}
	}
	for key, part := range map[string]*jsonschema.Schema{
		"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else, "items": s.Items, "contains": s.Contains,
		"additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems, "propertyNames": s.PropertyNames,
		"additionalProperties": s.AdditionalProperties, "unevaluatedProperties": s.UnevaluatedProperties,
	} {
		index(all, ref+"/"+key, part)
	}
	for key, parts := range map[string][]*jsonschema.Schema{
		"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "prefixItems": s.PrefixItems, "items": s.ItemsArray,
	} {
		for i, part := range parts {
			index(all, fmt.Sprint(ref, "/", key, "/", i), part)
		}
	}
	for key, parts := range map[string]map[string]*jsonschema.Schema{
		"$defs": s.Defs, "definitions": s.Definitions, "properties": s.Properties, "dependencies": s.DependencySchemas,
		"patternProperties": s.PatternProperties, "dependentSchemas": s.DependentSchemas,
	} {
		for name, part := range parts {
			index(all, ref+"/"+key+"/"+name, part)
		}
	}
}

// loops reports whether checking a value against s would never end. open has the schemas that have been entered, and
// is false for those that have been left.
func loops(all map[string]*jsonschema.Schema, open map[*jsonschema.Schema]bool, s *jsonschema.Schema) bool {
	if isOpen, entered := open[s]; s == nil || entered {
		return isOpen
	}
	open[s] = true
	defer func() { open[s] = false }()
	next := append(besides(s), all[s.Ref], all[s.DynamicRef])
	return slices.ContainsFunc(next, func(other *jsonschema.Schema) bool { return loops(all, open, other) })
}

// check says what is wrong with valid JSON.
func (s *Schema) check(value jsonx.Value) error {
	var decoded any
	if err := jsonx.Unmarshal(value, &decoded); err != nil {
		return err
	}
	return s.resolved.Validate(decoded)
}
