package editor

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A paste past either limit is collapsed.
const (
	maxPasteLines = 10
	maxPasteChars = 1000
)

// In the buffer, a paste's marker has these for brackets. No input keeps them, so text that only looks like a marker
// is never taken for one.
const (
	pasteOpen  = "\x02"
	pasteClose = "\x03"
)

// pastes holds the text of each marker by its label. They stay for good: undo, cuts and history bring markers back.
type pastes map[string]string

// collapse returns short text as it is, and a marker for long text.
func (p *pastes) collapse(text string) string {
	var size string
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > maxPasteLines {
		size = fmt.Sprintf("+%d lines", lines)
	} else if chars := utf8.RuneCountInString(text); chars > maxPasteChars {
		size = fmt.Sprintf("%d chars", chars)
	} else {
		return text
	}
	if *p == nil {
		*p = pastes{}
	}
	label := fmt.Sprintf("paste #%d %s", len(*p)+1, size)
	(*p)[label] = text
	return pasteOpen + label + pasteClose
}

func (p *pastes) spellOut(text string) string {
	var parts []string
	for {
		before, rest, found := strings.Cut(text, pasteOpen)
		parts = append(parts, before)
		if !found {
			return strings.Join(parts, "")
		}
		label, after, _ := strings.Cut(rest, pasteClose)
		parts, text = append(parts, (*p)[label]), after
	}
}

// labelled gives markers the brackets that people see. It keeps the length.
func labelled(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, pasteOpen, "["), pasteClose, "]")
}
