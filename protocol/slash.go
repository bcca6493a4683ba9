package protocol

import (
	"strings"
	"unicode"
)

// SplitCommand parts a prompt of the form "/name arguments". The name is "" if the text is no slash command.
func SplitCommand(text string) (name, arguments string) {
	name, ok := strings.CutPrefix(text, "/")
	if !ok {
		return "", ""
	}
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 {
		return name[:at], strings.TrimSpace(name[at:])
	}
	return name, ""
}
