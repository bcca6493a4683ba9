package mcp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

const maxSchemaBytes = 64 << 10

// declarable returns a tool's schema as every provider takes it, or why one would refuse the whole request over it.
func declarable(schema jsonx.Value) (jsonx.Value, error) {
	var root map[string]any
	switch {
	case len(schema) > maxSchemaBytes:
		return nil, fmt.Errorf("it is over %d KB", maxSchemaBytes>>10)
	case len(schema) > 0 && jsonx.UnmarshalExact(schema, &root) != nil ||
		root["type"] != nil && root["type"] != "object":
		return nil, errors.New("it is not that of an object")
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "not", "enum", "$ref"} {
		if root[keyword] != nil {
			return nil, fmt.Errorf("it has %s at its root", keyword)
		}
	}
	whole := map[string]any{}
	maps.Copy(whole, root)
	whole["type"] = "object"
	if whole["properties"] == nil {
		whole["properties"] = map[string]any{}
	}
	// Anthropic refuses older dialects by name, though it takes what tools write in them.
	delete(whole, "$schema")
	if properties, ok := whole["properties"].(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if name == "" || len(name) > maxNameBytes ||
				strings.ContainsFunc(name, func(r rune) bool { return r != '.' && !servers.IsNameRune(r) }) {
				return nil, fmt.Errorf("it has a parameter named %.70q", name)
			}
		}
	}
	if err := mend(whole); err != nil {
		return nil, err
	}
	return jsonx.Marshal(whole)
}

// mend completes a schema in place, or finds what is not JSON Schema in it.
func mend(value any) error {
	schema, ok := value.(map[string]any)
	if _, always := value.(bool); always {
		return nil
	} else if !ok {
		return errors.New("a part of it is no schema")
	}
	maps.DeleteFunc(schema, func(keyword string, value any) bool {
		return value == nil && keyword != "const" && keyword != "default"
	})
	for _, kind := range listOf(schema["type"]) {
		if !slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"},
			any(fmt.Sprint(kind))) {
			return fmt.Errorf("it has the unknown type %.20q", fmt.Sprint(kind))
		}
		if kind == "array" && schema["items"] == nil {
			schema["items"] = map[string]any{} // for OpenAI
		}
	}
	if err := checkKeywords(schema); err != nil {
		return err
	}
	parts := slices.Concat(listOf(schema["anyOf"]), listOf(schema["oneOf"]), listOf(schema["allOf"]),
		listOf(schema["prefixItems"]))
	for _, keyword := range []string{"items", "additionalProperties", "not"} {
		if schema[keyword] != nil {
			parts = append(parts, schema[keyword])
		}
	}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		named, ok := schema[keyword].(map[string]any)
		if !ok && schema[keyword] != nil {
			return fmt.Errorf("its %s are no object", keyword)
		}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			parts = append(parts, named[name])
		}
	}
	for _, part := range parts {
		if err := mend(part); err != nil {
			return err
		}
	}
	return nil
}

func checkKeywords(schema map[string]any) error {
	if _, list := schema["required"].([]any); !list && schema["required"] != nil {
		return errors.New("its required is no list")
	}
	if reference, ok := schema["$ref"].(string); ok && !strings.HasPrefix(reference, "#") {
		return errors.New("it refers to another document")
	}
	for _, keyword := range []string{"exclusiveMinimum", "exclusiveMaximum"} {
		if _, old := schema[keyword].(bool); old {
			return fmt.Errorf("its %s is no number", keyword)
		}
	}
	return nil
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// signature names a tool's parameters in one line, as in (path: string, limit?: integer).
func signature(schema jsonx.Value) string {
	var root struct {
		Properties jsonx.Value `json:"properties"`
		Required   []string    `json:"required"`
	}
	_ = jsonx.Unmarshal(schema, &root) // what cannot be read is left out
	properties, _ := jsonx.Members(root.Properties)
	var required, optional []string
	for _, property := range properties {
		var about struct {
			Type string `json:"type"`
		}
		_ = jsonx.Unmarshal(property.Value, &about)
		if about.Type != "" {
			about.Type = ": " + about.Type
		}
		if slices.Contains(root.Required, property.Name) {
			required = append(required, property.Name+about.Type)
		} else {
			optional = append(optional, property.Name+"?"+about.Type)
		}
	}
	return "(" + brief(strings.Join(append(required, optional...), ", "), 300) + ")"
}

// brief returns the start of a text, on one line.
func brief(text string, runes int) string {
	text = strings.Join(strings.Fields(fmt.Sprintf("%.*s", 4*runes, text)), " ")
	if start := fmt.Sprintf("%.*s", runes, text); start != text {
		return start + "…"
	}
	return text
}
