package textedit

import (
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// hunk is a run of lines that differ. Its starts count from 0.
type hunk struct{ oldStart, removed, newStart, added int }

// hunks finds the lines that differ. It compares only those that a splice touches, so a big file costs little.
func (c Change) hunks() []hunk {
	var hunks []hunk
	// growth is how many bytes the splices so far have added.
	var done, growth, oldLine, newLine int
	for rest := c.splices; len(rest) > 0; {
		start := strings.LastIndexByte(c.Before[:rest[0].start], '\n') + 1
		end, newStart := rest[0].end, start+growth
		for len(rest) > 0 && rest[0].start < end {
			end = len(c.Before)
			if i := strings.IndexByte(c.Before[rest[0].end:], '\n'); i >= 0 {
				end = rest[0].end + i + 1
			}
			growth += len(rest[0].text) - (rest[0].end - rest[0].start)
			rest = rest[1:]
		}
		between := strings.Count(c.Before[done:start], "\n")
		oldLine, newLine = oldLine+between, newLine+between
		oldLines, newLines := linesOf(c.Before[start:end]), linesOf(c.After[newStart:end+growth])
		for _, h := range compare(oldLines, newLines) {
			hunks = append(hunks, hunk{oldLine + h.oldStart, h.removed, newLine + h.newStart, h.added})
		}
		done, oldLine, newLine = end, oldLine+len(oldLines), newLine+len(newLines)
	}
	return hunks
}

func compare(oldLines, newLines []string) []hunk {
	// The library compares runes, so each distinct line gets one, from above the surrogates.
	const firstRune = 0xe000
	if len(oldLines)+len(newLines) > utf8.MaxRune-firstRune {
		return []hunk{{removed: len(oldLines), added: len(newLines)}}
	}
	known := map[string]rune{}
	encode := func(lines []string) []rune {
		runes := make([]rune, len(lines))
		for i, line := range lines {
			if known[line] == 0 {
				known[line] = firstRune + rune(len(known))
			}
			runes[i] = known[line]
		}
		return runes
	}
	var hunks []hunk
	var h hunk
	for _, piece := range diffmatchpatch.New().DiffMainRunes(encode(oldLines), encode(newLines), false) {
		switch n := utf8.RuneCountInString(piece.Text); piece.Type {
		case diffmatchpatch.DiffDelete:
			h.removed += n
		case diffmatchpatch.DiffInsert:
			h.added += n
		case diffmatchpatch.DiffEqual:
			if h.removed+h.added > 0 {
				hunks = append(hunks, h)
			}
			h = hunk{oldStart: h.oldStart + h.removed + n, newStart: h.newStart + h.added + n}
		}
	}
	if h.removed+h.added > 0 {
		hunks = append(hunks, h)
	}
	return hunks
}

// linesOf keeps the line endings.
func linesOf(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return lines
}
