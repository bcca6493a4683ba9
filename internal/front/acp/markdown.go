package acp

import (
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/term"
)

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^@@ -[\d,]+ \+[\d,]+ @@`) })

// quotedOrDiff quotes plain text. A unified diff is fenced instead, so that it keeps its indentation and gets colours.
func quotedOrDiff(text string) string {
	if hunkHeader().MatchString(text) {
		return fencedAs("diff", term.Clean(text)) + "\n\n"
	}
	return quoted(text)
}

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
func fenced(text string) string { return fencedAs("", text) }

func fencedAs(language, text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
