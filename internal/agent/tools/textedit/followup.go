package textedit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	followUpStart = "A hook then changed "
	// maxFollowUpBytes is as much as one read shows.
	maxFollowUpBytes = 50 << 10
)

// FollowUp tells the model how a hook, such as a formatter, has changed a file that the model has just written. It is
// for a block of its own in the call's result, from which ApplyFollowUp learns that the model knows the new lines.
func FollowUp(name, before, after string) string {
	name = strings.ReplaceAll(name, "\n", " ")
	var note strings.Builder
	fmt.Fprintf(&note, "%s%s. These are its new lines, without those that they replace:", followUpStart, name)
	lines := linesOf(after)
	for _, h := range compare(linesOf(before), lines) {
		fmt.Fprintf(&note, "\n@@ -%d,%d +%d,%d @@", h.oldStart+1, h.removed, h.newStart+1, h.added)
		for _, line := range lines[h.newStart:h.newEnd()] {
			note.WriteString("\n+" + strings.TrimRight(strings.TrimPrefix(line, byteOrderMark), "\r\n"))
		}
	}
	if note.Len() > maxFollowUpBytes || !utf8.ValidString(after) || strings.ContainsRune(after, 0) {
		return followUpStart + name + ". Read it before you change it again."
	}
	return note.String()
}

// ApplyFollowUp returns the first lines of a file, which lack their endings, as they are after the change that a
// FollowUp tells of. Any other text changes nothing.
func ApplyFollowUp(lines []string, note string) []string {
	if !strings.HasPrefix(note, followUpStart) {
		return lines
	}
	for _, text := range strings.Split(note, "\n@@ ")[1:] {
		var h hunk
		_, err := fmt.Sscanf(text, "-%d,%d +%d,%d @@", &h.oldStart, &h.removed, &h.newStart, &h.added)
		at, added := h.newStart-1, strings.Split(text, "\n+")[1:]
		if err != nil || at < 0 || at > len(lines) || h.removed < 0 || len(added) != h.added {
			break
		}
		lines = slices.Concat(lines[:at], added, lines[at+min(h.removed, len(lines)-at):])
	}
	return lines
}
