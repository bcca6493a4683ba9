package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"

	"archimedes/internal/term/rich"
)

// stretch is the least of a long paragraph that is parsed at once, and half of the most. No emphasis or link reaches
// from one stretch into the next, which bounds both what a stream redraws and what hostile text costs.
const stretch = 1024

// paragraphOpener stands for the part of a paragraph that is drawn, which is too long to become a title.
var paragraphOpener = strings.Repeat("x", stretch)

func (d *document) paragraph(paragraph *ast.Paragraph, in area) {
	lines := paragraph.Source()
	if len(lines) == 0 {
		return
	}
	if !isOutermost(paragraph) {
		d.out = append(d.out, d.lines(d.inline(nil, d.textOf(paragraph), in.text).Wrap(in.width))...)
		return
	}
	var row rich.Text
	start, end := lines[0].Start, lines[len(lines)-1].Stop
	if paragraph == d.first {
		start = min(len(d.from.opener), end)
		row = slices.Clone(d.from.row)
	}
	for text := string(d.source[start:end]); ; {
		n := stretchLength(text)
		rows := d.inline(row, text[:n], in.text).Wrap(in.width)
		text = text[n:]
		if text == "" {
			d.out = append(d.out, d.lines(rows)...)
			return
		}
		d.out, row = append(d.out, d.lines(rows[:len(rows)-1])...), rows[len(rows)-1]
		// The margin is for the last lines, which may yet turn out to start another block.
		if len(text) > 2*stretch {
			d.settle(end-len(text), checkpoint{inside: true, opener: paragraphOpener, row: slices.Clone(row)})
		}
	}
}

// stretchLength ends a stretch before a line break, or else before a space, and outside emphasis if it can.
func stretchLength(text string) int {
	if len(text) <= 2*stretch {
		return len(text)
	}
	best, bestRank := 2*stretch, 0
	for best > stretch && !utf8.RuneStart(text[best]) {
		best--
	}
	var code, starred bool
	brackets := 0
	for i := range 2 * stretch {
		switch c := text[i]; {
		case c == '`':
			code = !code
		case c == '*' && !code && (i == 0 || text[i-1] != '*'):
			starred = !starred
		case c == '[' && !code:
			brackets++
		case c == ']' && !code:
			brackets = max(brackets-1, 0)
		case i >= stretch && (c == '\n' || c == ' ' && !strings.ContainsRune(" \n", rune(text[i-1]))):
			rank := 1
			if !code && !starred && brackets == 0 {
				rank++
			}
			if c == '\n' {
				rank += 2
			}
			if rank >= bestRank {
				best, bestRank = i, rank
			}
		}
	}
	return best
}
