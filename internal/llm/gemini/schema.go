package gemini

import (
	"bytes"

	"archimedes/internal/jsonx"
)

// schema writes each const as an enum of one, because Gemini ignores the first and honours the second.
func schema(parameters jsonx.Value) any {
	var root any
	if !bytes.Contains(parameters, []byte(`"const"`)) || jsonx.Unmarshal(parameters, &root) != nil {
		return parameters
	}
	rewriteConsts(root)
	return root
}

func rewriteConsts(node any) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			rewriteConsts(item)
		}
	}
	keywords, _ := node.(map[string]any)
	for keyword, value := range keywords {
		switch keyword {
		case "const", "enum", "default", "examples": // These hold data, not schemas.
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			named, _ := value.(map[string]any)
			for _, child := range named {
				rewriteConsts(child)
			}
		default:
			rewriteConsts(value)
		}
	}
	switch value := keywords["const"]; value.(type) {
	case string, float64:
		keywords["enum"] = []any{value}
		delete(keywords, "const")
	}
}
