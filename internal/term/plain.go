// Package term is for writing to terminals.
package term

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Plain removes the characters that a terminal would obey instead of show, but for line breaks and tabs.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Complain writes a diagnostic, which may quote a server or a file.
func Complain(stderr io.Writer, message string) {
	fmt.Fprintln(stderr, "archimedes:", Plain(message))
}
