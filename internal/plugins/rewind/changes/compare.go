package changes

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
)

const (
	// maxComparedBytes also keeps the distinct lines of two versions fewer than there are runes.
	maxComparedBytes = 1 << 20
	contextLines     = 3
	maxPreviewLines  = 2000
	maxLineBytes     = 1000
)

const modeChange = "mode {before} → {after}"

// Side is one of two versions. Its content is a link's target, and Missing says why it is not at hand.
type Side struct {
	snapshot.State
	Content []byte
	Missing error
}

// Compare returns how a file changed, in sum and line by line.
func Compare(before, after Side) (difference Difference, preview Preview) {
	difference.Status = StatusOf(before.State, after.State)
	difference.Note = obstacle(before, after)
	switch {
	case difference.Note != "":
		return difference, preview
	case before.Kind == snapshot.Link || after.Kind == snapshot.Link:
		difference.Note = "link"
	case difference.Status == Modified && before.Mode != after.Mode:
		difference.Note = i18n.New(modeChange, fmt.Sprintf("%o", before.Mode), fmt.Sprintf("%o", after.Mode)).Text
	}
	lines := compareLines(string(before.Content), string(after.Content))
	for i, line := range lines {
		switch line.Sign {
		case "+":
			difference.Added++
		case "-":
			difference.Removed++
		}
		preview.add(line, nearChange(lines, i, contextLines))
	}
	if last := len(preview.Lines) - 1; last >= 0 && preview.Lines[last].Sign == "" {
		preview.Lines = preview.Lines[:last]
	}
	return difference, preview
}

// StatusOf says what has happened to a file between two states that differ.
func StatusOf(before, after snapshot.State) Status {
	switch {
	case before.Kind == snapshot.Absent:
		return Created
	case after.Kind == snapshot.Absent:
		return Deleted
	}
	return Modified
}

// Before returns the text of the first of two versions, or nil if they cannot be compared by lines.
func Before(before, after Side) *string {
	if obstacle(before, after) != "" || before.Kind == snapshot.Link || after.Kind == snapshot.Link {
		return nil
	}
	return new(strings.ToValidUTF8(strings.TrimPrefix(string(before.Content), "\uFEFF"), "\ufffd"))
}

// obstacle says why two versions cannot be compared by lines, if they cannot.
func obstacle(before, after Side) i18n.ID {
	switch {
	case before.Large() || after.Large():
		return "too large to compare"
	case before.Missing != nil || after.Missing != nil:
		return "no copy"
	case bytes.IndexByte(before.Content, 0) >= 0 || bytes.IndexByte(after.Content, 0) >= 0:
		return "binary"
	case max(len(before.Content), len(after.Content)) > maxComparedBytes:
		return "too large to compare"
	}
	return ""
}

func nearChange(lines []Line, at, context int) bool {
	near := lines[max(at-context, 0):min(at+context+1, len(lines))]
	return slices.ContainsFunc(near, func(l Line) bool { return l.Sign != " " })
}

func (p *Preview) add(line Line, shown bool) {
	switch n := len(p.Lines); {
	case shown && n == maxPreviewLines:
		p.More++
	case shown:
		start := line.Text[:min(len(line.Text), maxLineBytes)]
		line.Text = strings.ToValidUTF8(strings.TrimRight(start, "\r\n"), "\ufffd")
		p.Lines = append(p.Lines, line)
	case 0 < n && n < maxPreviewLines && p.Lines[n-1].Sign != "":
		p.Lines = append(p.Lines, Line{})
	}
}

// compareLines returns every line of both texts.
func compareLines(before, after string) (lines []Line) {
	differ := diffmatchpatch.New()
	oldRunes, newRunes, _ := differ.DiffLinesToRunes(before, after)
	olds, news := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	var oldAt, newAt int
	for _, piece := range differ.DiffMainRunes(oldRunes, newRunes, false) {
		for range utf8.RuneCountInString(piece.Text) {
			switch piece.Type {
			case diffmatchpatch.DiffDelete:
				lines, oldAt = append(lines, Line{"-", oldAt + 1, olds[oldAt]}), oldAt+1
			case diffmatchpatch.DiffInsert:
				lines, newAt = append(lines, Line{"+", newAt + 1, news[newAt]}), newAt+1
			case diffmatchpatch.DiffEqual:
				lines, oldAt, newAt = append(lines, Line{" ", newAt + 1, news[newAt]}), oldAt+1, newAt+1
			}
		}
	}
	return lines
}
