package textedit

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	contextLines = 4
	// A session keeps each diff, so both forms are bounded.
	maxDiffBytes      = 256 << 10
	maxShownLineBytes = 4 << 10
)

// Diff describes a change.
type Diff struct {
	// Display has a sign, a line number and a space before each line, and "..." for those left out, as in Pi.
	// Long lines are cut, and so is the whole.
	Display string
	// Patch is a unified diff that keeps the file's line endings, so that it applies. It is "" if it would be
	// too long, since a part of it would not.
	Patch string
	// FirstChangedLine counts from 1.
	FirstChangedLine int
}

// Diff describes the change to the file of that name.
func (c Change) Diff(name string) Diff { return c.describe(name, c.hunks()) }

// Compare describes how two contents of a file differ. It is empty if they do not.
func Compare(name, before, after string) Diff {
	if before == after {
		return Diff{}
	}
	return Change{Before: before, After: after}.describe(name, compare(linesOf(before), linesOf(after)))
}

func (c Change) describe(name string, hunks []hunk) Diff {
	w := diffWriter{oldLines: linesOf(c.Before), newLines: linesOf(c.After)}
	w.numberWidth = len(strconv.Itoa(max(len(w.oldLines), len(w.newLines))))
	fmt.Fprintf(&w.patch, "--- %s\n+++ %s\n", name, name)
	for rest := hunks; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].oldStart-rest[n-1].oldEnd() <= 2*contextLines {
			n++
		}
		w.writeGroup(rest[:n])
		rest = rest[n:]
	}
	w.skipTo(len(w.oldLines))
	if w.patchTooLong {
		w.patch.Reset()
	}
	return Diff{strings.TrimSuffix(w.display.String(), "\n"), w.patch.String(), hunks[0].newStart + 1}
}

func (h hunk) oldEnd() int { return h.oldStart + h.removed }
func (h hunk) newEnd() int { return h.newStart + h.added }

type diffWriter struct {
	oldLines, newLines []string
	numberWidth        int
	display, patch     strings.Builder
	// done is how many of the old lines are written or skipped.
	done int

	displayFull, patchTooLong bool
}

// writeGroup writes hunks that lie so close that they share their context.
func (w *diffWriter) writeGroup(hunks []hunk) {
	first, last := hunks[0], hunks[len(hunks)-1]
	before, after := min(contextLines, first.oldStart), min(contextLines, len(w.oldLines)-last.oldEnd())
	w.skipTo(first.oldStart - before)
	fmt.Fprintf(&w.patch, "@@ -%s +%s @@\n",
		lineRange(first.oldStart-before, last.oldEnd()+after), lineRange(first.newStart-before, last.newEnd()+after))
	for _, h := range hunks {
		w.write(' ', w.oldLines, w.done, h.oldStart)
		w.write('-', w.oldLines, h.oldStart, h.oldEnd())
		w.write('+', w.newLines, h.newStart, h.newEnd())
		w.done = h.oldEnd()
	}
	w.write(' ', w.oldLines, w.done, w.done+after)
	w.done += after
}

func (w *diffWriter) skipTo(line int) {
	if line > w.done && !w.displayFull {
		fmt.Fprintf(&w.display, " %*s ...\n", w.numberWidth, "")
	}
	w.done = line
}

func (w *diffWriter) write(sign byte, lines []string, start, end int) {
	for i := start; i < end; i++ {
		text, ending := cutEnding(lines[i])
		w.show(sign, i+1, strings.TrimPrefix(text, byteOrderMark))
		w.patchTooLong = w.patchTooLong || w.patch.Len()+len(lines[i]) > maxDiffBytes
		if w.patchTooLong {
			continue
		}
		w.patch.WriteByte(sign)
		w.patch.WriteString(lines[i])
		if ending == "" {
			w.patch.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func (w *diffWriter) show(sign byte, number int, text string) {
	if len(text) > maxShownLineBytes {
		text = strings.ToValidUTF8(text[:maxShownLineBytes], "") + "…"
	}
	switch {
	case w.displayFull:
	case w.display.Len()+len(text) > maxDiffBytes:
		fmt.Fprintf(&w.display, " %*s ...\n", w.numberWidth, "")
		w.displayFull = true
	default:
		fmt.Fprintf(&w.display, "%c%*d %s\n", sign, w.numberWidth, number, text)
	}
}

// lineRange names an empty range by the line before it.
func lineRange(start, end int) string {
	return fmt.Sprintf("%d,%d", min(start+1, end), end-start)
}
