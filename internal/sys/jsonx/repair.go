package jsonx

import (
	"fmt"
	"strings"
)

// Repair escapes what models leave unescaped in the strings of JSON text: control characters, and backslashes that
// start no escape. It adds nothing else, so text that was cut off stays invalid. Valid text comes back as it is.
func Repair(text string) Value {
	out := make(Value, 0, len(text))
	for {
		before, rest, found := strings.Cut(text, `"`)
		out = append(out, before...)
		if !found {
			return out
		}
		end, lone := 0, false
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' && startsEscape(rest[end+1:]) {
				end++
			} else if rest[end] == '\\' {
				lone = true
			}
		}
		end = min(end+1, len(rest))
		out, text = appendString(append(out, '"'), rest[:end], lone), rest[end:]
	}
}

// appendString escapes the inside of a string. Where one backslash stands alone, others that only look like escapes
// do too: \b in a regular expression, and \n in a Windows path.
func appendString(out Value, text string, lone bool) Value {
	literal := ""
	if lone {
		literal = "bf"
		if len(text) > 3 && text[1:3] == `:\` && !strings.ContainsAny(text[3:], ":*?<>|") {
			literal = "bfnrt"
		}
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		case c == '\\' && startsEscape(text[i+1:]) && strings.IndexByte(literal, text[i+1]) < 0:
			out = append(out, c, text[i+1])
			i++
		case c == '\\':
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
