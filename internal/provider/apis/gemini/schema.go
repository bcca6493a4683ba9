package gemini

import (
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
)

// schema writes each const as an enum of one, because Gemini ignores the first and honours the second.
func schema(parameters jsonx.Value) jsonx.Value {
	return wire.RewriteSchema(parameters, func(keywords wire.Keywords, _ string) bool {
		value := keywords["const"]
		if value.Kind() != '"' && value.Kind() != '0' {
			return false
		}
		keywords["enum"] = jsonx.MustMarshal([]jsonx.Value{value})
		delete(keywords, "const")
		return true
	})
}
