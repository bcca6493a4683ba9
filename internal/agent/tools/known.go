package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/internal/agent/tools/textedit"
)

// knownFile is a file as the model knows it.
type knownFile struct {
	// lines lack their endings. They are nil for a file that the model has not met.
	lines []string
	// ended says that the file had no more lines.
	ended bool
}

const (
	// unseen stands for a line that the model was not shown.
	unseen = "\x00unseen\x00"
	// maxKnownLines is more than any context holds, and bounds the gap before a page far into a file.
	maxKnownLines = 1 << 20
)

func knownFileFrom(text string) knownFile {
	lines := []string{}
	for line := range strings.Lines(validText(strings.TrimPrefix(text, byteOrderMark))) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return knownFile{lines, true}
}

// pageNote matches the note that ends a result of read, ours or Pi's, and takes the offset at which the file goes on.
var pageNote = sync.OnceValue(func() *regexp.Regexp {
	const goesOn = `(?:.*Lines \d+-\d+ of .*\. Go on with|(?:Showing lines|\d+ more lines) .*\. Use) offset=(\d+)\b.*`
	return regexp.MustCompile(`^\[(?:` + goesOn + `|Bytes that are not UTF-8 .*|Line \d+ is cut .*)\]$`)
})

// withPage adds what a read returned for the lines from first on. What the file itself ends with is no note.
func (p knownFile) withPage(first int, result, file string) knownFile {
	if first > maxKnownLines {
		return p
	}
	text, note, next := result, "", 0
	if at := strings.LastIndex(result, "\n\n["); at >= 0 && !endsWith(file, first, result) {
		if match := pageNote().FindStringSubmatch(result[at+2:]); match != nil {
			text, note = result[:at+1], match[0]
			next, _ = strconv.Atoi(match[1]) // none at the end of the file
		}
	}
	page := knownFileFrom(text).lines
	if len(page) == 1 && (page[0] == blankPage || page[0] == emptyFile) || strings.Contains(note, " is cut ") {
		page = slices.Repeat([]string{unseen}, min(max(next-first, 1), maxLines))
	}
	end := first - 1 + len(page)
	p.ended = next == 0 || p.ended && end < len(p.lines)
	p.lines = append(p.lines, slices.Repeat([]string{unseen}, max(end-len(p.lines), 0))...)
	copy(p.lines[first-1:], page)
	if next == 0 {
		p.lines = p.lines[:end]
	}
	return p
}

// endsWith reports whether a page is all of the file from the line first on.
func endsWith(file string, first int, page string) bool {
	lines := knownFileFrom(file).lines
	return first <= len(lines) && slices.Equal(lines[first-1:], knownFileFrom(page).lines)
}

// edited stays as it is if the edits were made in lines that it lacks.
func (p knownFile) edited(edits []textedit.Edit) knownFile {
	if change, err := textedit.Apply(strings.Join(p.lines, "\n")+"\n", edits); err == nil {
		p.lines = knownFileFrom(change.After).lines
	}
	return p
}

// gap is where what the model knows of a file first falls short.
type gap struct {
	// line counts from 1, and is 0 if the model knows the whole file.
	line int
	// changed says that the model was shown something else there, and tooLong that read cannot show the line.
	changed, tooLong bool
}

// compare needs no blank line to have been seen. A change outranks an unseen line before it.
func (p knownFile) compare(text string) gap {
	found := p.compareLines(text)
	// read shows a file whose lines end in CR as one line, but write was given them with LF.
	if found.line != 0 && !strings.Contains(text, "\n") &&
		p.compareLines(strings.ReplaceAll(text, "\r", "\n")).line == 0 {
		return gap{}
	}
	return found
}

func (p knownFile) compareLines(text string) (first gap) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
		number++
		switch {
		case number <= len(p.lines) && p.lines[number-1] != unseen:
			if p.lines[number-1] != validText(strings.TrimRight(line, "\r\n")) {
				return gap{line: number, changed: true}
			}
		case first.line == 0 && strings.TrimSpace(line) != "":
			first = gap{line: number, changed: p.ended && number > len(p.lines), tooLong: len(line) > maxBytes}
		}
	}
	rest := p.lines[min(number, len(p.lines)):]
	if slices.ContainsFunc(rest, func(line string) bool { return line != unseen && line != "" }) {
		return gap{line: max(number, 1), changed: true}
	}
	return first
}
