package jsonx

import (
	"fmt"
	"strings"
)

// Repair escapes what models leave unescaped in the strings of JSON text: control characters, and backslashes that
// start no escape. It adds nothing else, so text that was cut off stays invalid. Valid text comes back as it is.
func Repair(text string) Value {
	out := make(Value, 0, len(text))
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
			out = append(out, c)
		case inString && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		case inString && c == '\\' && startsEscape(text[i+1:]):
			out = append(out, c, text[i+1])
			i++
		case inString && c == '\\':
			out = append(out, c, c)
		default:
			out = append(out, c)
		}
	}
	return out
}

// startsEscape reports whether a backslash and the text after it are an escape of JSON.
func startsEscape(rest string) bool {
	const hexDigits = 4
	if digits, ok := strings.CutPrefix(rest, "u"); ok {
		return len(digits) >= hexDigits && strings.Trim(digits[:hexDigits], "0123456789abcdefABCDEF") == ""
	}
	return rest != "" && strings.IndexByte(`"\/bfnrt`, rest[0]) >= 0
}
