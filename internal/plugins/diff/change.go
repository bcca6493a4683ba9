package diff

import (
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/highlight"
	"archimedes/internal/term/rich"
)

// How many lines show until a call is expanded.
const (
	collapsedEdit  = 24
	collapsedWrite = 8
)

// limits bound what is drawn of a change, and with that the work.
type limits struct {
	expanded bool
	lines    int
	// context is the unchanged lines on each side of a change, and rows those that one long line may take.
	context, rows int
}

func limitsFor(expanded bool, collapsed int) limits {
	if expanded {
		return limits{expanded: true, lines: highlight.MaxLines, context: highlight.MaxLines, rows: 40}
	}
	return limits{lines: collapsed, context: 2, rows: 3}
}

// maxLineBytes is more than the rows of one line can show.
const maxLineBytes = 16 << 10

type kind byte

const (
	same    kind = ' '
	removed kind = '-'
	added   kind = '+'
	// gap stands for unchanged lines that are left out.
	gap kind = '.'
)

type line struct {
	kind kind
	// before and after are its numbers in the two versions of the file.
	before, after int
	text          string
	colored       rich.Text
	// partner is the line that this one became, or was, and changed has the bytes in which they differ.
	partner *line
	changed []extent
}

// change is the start of a diff, and the size of the whole.
type change struct {
	lines          []*line
	added, removed int
	// hidden counts the lines beyond the limit.
	hidden int
}

func (c *change) add(l line, limits limits) {
	if len(c.lines) < limits.lines {
		start := strings.TrimPrefix(l.text[:min(len(l.text), maxLineBytes)], "\ufeff")
		l.text = strings.TrimSuffix(term.Clean(start), "\n")
		c.lines = append(c.lines, &l)
	} else if l.kind != gap {
		c.hidden++
	}
}

// parseDiff reads Pi's form: a sign, a padded number and a space before each line, with "..." for those left out.
// An unchanged line has its old number.
func parseDiff(diff string, limits limits) (c change, ok bool) {
	// unchanged is those since the last change. Which of them are context is known at the next one.
	var unchanged []line
	flush := func(head, tail int) {
		// A mark for one hidden line would take as much room as the line.
		whole := head > 0 && tail > 0 && len(unchanged) == head+tail+1 &&
			!slices.ContainsFunc(unchanged, func(l line) bool { return l.kind == gap })
		for i, l := range unchanged {
			isContext := whole || i < head || i >= len(unchanged)-tail
			if !isContext || l.kind == gap {
				l = line{kind: gap}
			}
			if l.kind != gap || len(c.lines) > 0 && c.lines[len(c.lines)-1].kind != gap {
				c.add(l, limits)
			}
		}
		unchanged = unchanged[:0]
	}
	for text := range strings.Lines(diff) {
		sign := kind(text[0])
		digits, code, _ := strings.Cut(strings.TrimLeft(strings.TrimRight(text[1:], "\r\n"), " "), " ")
		number, err := strconv.ParseUint(digits, 10, 31)
		n := int(number)
		switch {
		case sign == same && digits == "...":
			unchanged = append(unchanged, line{kind: gap})
		case err != nil || sign != same && sign != added && sign != removed:
			return change{}, false
		case sign == same:
			unchanged = append(unchanged, line{kind: same, before: n, after: n + c.added - c.removed, text: code})
		default:
			flush(min(c.added+c.removed, 1)*limits.context, limits.context)
			c.add(line{kind: sign, before: n, after: n, text: code}, limits)
			if sign == added {
				c.added++
			} else {
				c.removed++
			}
		}
	}
	flush(limits.context, 0)
	if len(c.lines) > 0 && c.lines[len(c.lines)-1].kind == gap {
		c.lines = c.lines[:len(c.lines)-1]
	}
	return c, c.added+c.removed > 0
}

func parseContent(content string, limits limits) (c change) {
	number := 0
	for text := range strings.Lines(content) {
		number++
		c.add(line{kind: same, before: number, after: number, text: text}, limits)
	}
	return c
}

// color lexes each version of each hunk by itself, as the file had it.
func (c change) color(code *highlight.Highlighter, language highlight.Language) {
	for _, other := range []kind{added, removed} {
		if other == added && c.removed == 0 {
			continue
		}
		var hunk []*line
		var texts []string
		for i, l := range c.lines {
			if l.kind != gap && l.kind != other {
				hunk = append(hunk, l)
				texts = append(texts, l.text)
			}
			if l.kind == gap || i == len(c.lines)-1 {
				for j, colored := range code.Lines(language, texts) {
					hunk[j].colored = colored
				}
				hunk, texts = nil, nil
			}
		}
	}
}

// runs cuts the lines into replacements, and single lines that are on both sides.
func (c change) runs(yield func(before, after []*line) bool) {
	for rest := c.lines; len(rest) > 0; {
		take := func(k kind) (taken []*line) {
			n := 0
			for n < len(rest) && rest[n].kind == k {
				n++
			}
			taken, rest = rest[:n], rest[n:]
			return taken
		}
		before, after := take(removed), take(added)
		if len(before)+len(after) == 0 {
			before, after, rest = rest[:1], rest[:1], rest[1:]
		}
		if !yield(before, after) {
			return
		}
	}
}
