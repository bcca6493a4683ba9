package acp

import (
	"strings"

	"archimedes/internal/term"
)

func quoted(text string) string {
	return "> " + strings.ReplaceAll(literal(strings.TrimSpace(text)), "\n", "  \n> ") + "\n\n"
}

// literal keeps an editor from reading text as Markdown.
func literal(text string) string {
	var out strings.Builder
	for _, r := range term.Clean(text) {
		if strings.ContainsRune("\\`*_[]<>#~|&", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fenced is a code block that nothing in the text can close.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
