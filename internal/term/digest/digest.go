// Package digest says what a call's result comes to, for a view that does not show all of it.
package digest

import (
	"slices"
	"strings"

	"archimedes/llm"
)

// splitNote parts a result from the remark in brackets with which the built-in tools, and Pi's, may end it.
func splitNote(text string) (output, note string) {
	at := strings.LastIndex(text, "\n\n[")
	if at < 0 || strings.Contains(text[at+2:], "\n") || !strings.HasSuffix(text, "]") ||
		!strings.Contains(text[at:], " ") {
		return text, ""
	}
	return text[:at+1], text[at+2:]
}

// Finished parts the result of a command that did not fail into its output, and the first sentence of any remark.
// The rest of that is advice for the model.
func Finished(text string) (output, remark string) {
	output, note := splitNote(text)
	if first, _, isLonger := strings.Cut(note, ". "); isLonger {
		return output, first + ".]"
	}
	return output, note
}

// Lines counts what a tool that reads, searches or lists has found, without the remarks that it or a plugin has added.
// It reports false for a result that is not made of lines.
func Lines(result llm.Content) (count int, ok bool) {
	if len(result) == 0 || len(result.Of(llm.BlockImage)) > 0 {
		return 0, false
	}
	text, _ := splitNote(result[0].Text)
	if heading, listing, _ := strings.Cut(text, "\n"); strings.HasSuffix(heading, " is a directory:") {
		text = listing
	}
	nothing := []string{"", "(empty file)", "(empty directory)", "(no matches)", "(nothing matches)"}
	switch whole := strings.TrimSuffix(text, "\n"); {
	case whole == "(only white space)":
		return 0, false
	case slices.Contains(nothing, whole):
		return 0, true
	default:
		return strings.Count(whole, "\n") + 1, true
	}
}
