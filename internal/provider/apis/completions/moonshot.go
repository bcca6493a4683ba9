package completions

import (
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// isMoonshot reports whether a request may end at Moonshot's servers, as one to a gateway for a Kimi model does.
func isMoonshot(model *llm.Model) bool {
	id := strings.ToLower(model.ID)
	return wire.ServedBy(model, "moonshotai", "moonshotai-cn", "kimi-coding", "api.moonshot.", "api.kimi.com") ||
		strings.Contains(id, "kimi") || strings.Contains(id, "moonshot")
}

// fitMoonshot mends the schemas for which Moonshot refuses a whole request: a property without a type, a type beside
// anyOf, and a type or description beside $ref.
func fitMoonshot(keywords wire.Keywords, under string) bool {
	before := len(keywords)
	switch {
	case under == "":
		delete(keywords, "anyOf") // The root must keep its type.
	case keywords["$ref"] != nil:
		delete(keywords, "type")
		delete(keywords, "description")
	case keywords["anyOf"] != nil && keywords["type"] != nil:
		keywords["anyOf"] = wire.RewriteSchema(keywords["anyOf"], func(branch wire.Keywords, under string) bool {
			bare := under == "" && branch["type"] == nil
			if bare {
				branch["type"] = keywords["type"]
			}
			return bare
		})
		delete(keywords, "type")
	case keywords["type"] == nil && keywords["anyOf"] == nil && keywords["oneOf"] == nil && keywords["allOf"] == nil:
		if under == "properties" || under == "items" || under == "anyOf" || under == "$defs" {
			keywords["type"] = jsonx.MustMarshal(impliedType(keywords))
		}
	}
	return len(keywords) != before
}

func impliedType(keywords wire.Keywords) string {
	examples := []jsonx.Value{keywords["const"], keywords["default"]}
	var choices []jsonx.Value
	_ = jsonx.Unmarshal(keywords["enum"], &choices) // Most have none.
	for _, example := range append(choices, examples...) {
		switch example.Kind() {
		case '"':
			return "string"
		case '0':
			return "number"
		case 't', 'f':
			return "boolean"
		}
	}
	switch {
	case keywords["properties"] != nil || keywords["additionalProperties"] != nil || keywords["required"] != nil:
		return "object"
	case keywords["items"] != nil:
		return "array"
	case keywords["minimum"] != nil || keywords["maximum"] != nil:
		return "number"
	default:
		return "string"
	}
}
