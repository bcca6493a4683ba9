package wire

import (
	"archimedes/internal/sys/jsonx"
)

// Keywords are the members of one JSON Schema.
type Keywords = map[string]jsonx.Value

// maxSchemaDepth is far more than any provider takes. Each level is decoded again.
const maxSchemaDepth = 32

// RewriteSchema lets a provider's rule change a schema and those inside it, the outer ones first. The rule reports
// whether it changed anything, and is told the keyword under which a schema stands. What it leaves alone keeps its
// bytes.
func RewriteSchema(schema jsonx.Value, rule func(keywords Keywords, under string) bool) jsonx.Value {
	rewritten, _ := schemaRule(rule).apply(schema, "", 0)
	return rewritten
}

type schemaRule func(keywords Keywords, under string) bool

func (rule schemaRule) apply(schema jsonx.Value, under string, depth int) (_ jsonx.Value, changed bool) {
	var list []jsonx.Value
	var keywords Keywords
	switch {
	case depth > maxSchemaDepth:
	case schema.Kind() == '[' && jsonx.Unmarshal(schema, &list) == nil:
		for i := range list {
			rewritten, itChanged := rule.apply(list[i], under, depth+1)
			list[i], changed = rewritten, changed || itChanged
		}
		if changed {
			return jsonx.MustMarshal(list), true
		}
	case schema.Kind() == '{' && jsonx.Unmarshal(schema, &keywords) == nil:
		changed = rule(keywords, under)
		if rule.applyWithin(keywords, depth+1) || changed {
			return jsonx.MustMarshal(keywords), true
		}
	}
	return schema, false
}

func (rule schemaRule) applyWithin(keywords Keywords, depth int) (changed bool) {
	applyTo := func(holder Keywords, name, under string) bool {
		rewritten, itChanged := rule.apply(holder[name], under, depth)
		holder[name], changed = rewritten, changed || itChanged
		return itChanged
	}
	for keyword, value := range keywords {
		switch keyword {
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "if", "then",
			"else", "contains":
			applyTo(keywords, keyword, keyword)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			var named Keywords
			_ = jsonx.Unmarshal(value, &named) // Anything else holds no schemas.
			someChanged := false
			for name := range named {
				someChanged = applyTo(named, name, keyword) || someChanged
			}
			if someChanged {
				keywords[keyword] = jsonx.MustMarshal(named)
			}
		}
	}
	return changed
}
