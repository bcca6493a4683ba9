package rich

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// place is a byte in a span of a text.
type place struct{ span, offset int }

func (t Text) between(from, to place) (part Text) {
	for i := from.span; i <= to.span && i < len(t); i++ {
		span := t[i]
		if i == to.span {
			span.Text = span.Text[:to.offset]
		}
		if i == from.span {
			span.Text = span.Text[from.offset:]
		}
		if span.Text != "" {
			part = append(part, span)
		}
	}
	return part
}

// graphemes yields each grapheme's place and text.
func (t Text) graphemes(yield func(at place, grapheme string, width int)) {
	for i, span := range t {
		for offset, text := 0, span.Text; offset < len(text); {
			grapheme, width := text[offset:offset+1], 1
			mayJoinNext := offset+1 < len(text) && text[offset+1] >= utf8.RuneSelf && text[offset] > ' '
			if text[offset] >= utf8.RuneSelf || mayJoinNext {
				grapheme, width = ansi.FirstGraphemeCluster(text[offset:], ansi.GraphemeWidth)
			}
			yield(place{i, offset}, grapheme, width)
			offset += len(grapheme)
		}
	}
}

// Break cuts a text without line breaks into rows at the last column, and keeps every space. There is at least one.
func (t Text) Break(width int) (rows []Text) {
	start, used := place{}, 0
	t.graphemes(func(at place, _ string, columns int) {
		if used+columns > width && used > 0 {
			rows, start, used = append(rows, t.between(start, at)), at, 0
		}
		used += columns
	})
	return append(rows, t.between(start, place{span: len(t)}))
}

// Wrap cuts a text into rows at its line breaks, at spaces and beside wide characters, and inside a word only if that
// is wider than a row. There is at least one. The last, with more text after it, wraps as the whole would.
func (t Text) Wrap(width int) (rows []Text) {
	var (
		start, gap, word place // of the row, of the spaces before its last word, and of that word
		used, beforeWord int
		previous         = "\n"
		previousWide     bool
	)
	t.graphemes(func(at place, grapheme string, columns int) {
		switch grapheme {
		case "\n":
			rows = append(rows, t.between(start, at))
			start = place{at.span, at.offset + 1}
			used = 0
			beforeWord = 0
			columns = 0
			gap = start
		case " ":
			if previous != " " {
				gap = at
			}
		default:
			if previous == " " {
				word, beforeWord = at, used
			} else if (previousWide || columns > 1) && !clings(grapheme) {
				gap, word, beforeWord = at, at, used
			}
			if used+columns > width && beforeWord > 0 {
				rows = append(rows, t.between(start, gap))
				start = word
				used -= beforeWord
				beforeWord = 0
			}
			if used+columns > width && used > 0 {
				rows, start, used = append(rows, t.between(start, at)), at, 0
			}
		}
		used, previous, previousWide = used+columns, grapheme, columns > 1
	})
	return append(rows, t.between(start, place{span: len(t)}))
}

// clings reports whether a grapheme is punctuation that should not start a row.
func clings(grapheme string) bool {
	switch grapheme {
	case ",", ".", ":", ";", "!", "?", ")", "、", "。", "，", "：", "；", "！", "？", "）", "」":
		return true
	}
	return false
}
