package textedit

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// unreadable stands for both a byte that is not UTF-8 and the U+FFFD that the model was shown for it.
const unreadable = 0xff

// view is a text with unimportant differences ironed out, and the way back to its source.
type view struct {
	text    string
	anchors []anchor
}

// anchor says that the view from one offset on is the source from another, up to the next anchor.
type anchor struct {
	view, source int
	// gap means that the source just before it is not in the view.
	gap bool
}

// exactView has LF for CRLF.
func exactView(source string) view {
	var v view
	for done := 0; ; {
		i := strings.Index(source[done:], "\r\n")
		if i < 0 {
			break
		}
		done += i + len("\r\n")
		v.anchors = append(v.anchors, anchor{view: done - len(v.anchors) - 1, source: done})
	}
	v.text = strings.ReplaceAll(source, "\r\n", "\n")
	return v
}

// looseView also has plain quotes, dashes and spaces, and no white space before a line break.
func looseView(source string) view {
	text := make([]byte, 0, len(source))
	var anchors []anchor
	offset := 0
	put := func(b byte, width int) {
		text = append(text, b)
		offset += width
		if width > 1 {
			anchors = append(anchors, anchor{view: len(text), source: offset})
		}
	}
	for line := range strings.Lines(source) {
		content, ending := cutEnding(line)
		kept := content
		if ending != "" {
			kept = strings.TrimRightFunc(content, func(r rune) bool {
				return r == '\t' || r == '\r' || Plain(r) == ' '
			})
		}
		for rest := kept; rest != ""; {
			r, width := utf8.DecodeRuneInString(rest)
			switch plain := Plain(r); {
			case r == utf8.RuneError:
				put(unreadable, width)
			case plain < utf8.RuneSelf:
				put(byte(plain), width)
			default:
				text = append(text, rest[:width]...)
				offset += width
			}
			rest = rest[width:]
		}
		if len(kept) < len(content) {
			offset += len(content) - len(kept)
			anchors = append(anchors, anchor{view: len(text), source: offset, gap: true})
		}
		if ending != "" {
			put('\n', len(ending))
		}
	}
	return view{string(text), anchors}
}

// Plain maps typographic quotes, dashes and spaces to what a keyboard has, and any other rune to itself.
func Plain(r rune) rune {
	switch {
	case r >= '\u2018' && r <= '\u201b':
		return '\''
	case r >= '\u201c' && r <= '\u201f':
		return '"'
	case r >= '\u2010' && r <= '\u2015', r == '\u2212':
		return '-'
	case r >= '\u2000' && r <= '\u200a', r == '\u00a0', r == '\u202f', r == '\u205f', r == '\u3000':
		return ' '
	}
	return r
}

// find returns the spans of the source where the view has the passage, overlapping ones included.
func (v view) find(passage string, limit int) []splice {
	var places []splice
	for from := 0; len(places) < limit; from++ {
		i := strings.Index(v.text[from:], passage)
		if i < 0 {
			break
		}
		from += i
		places = append(places, splice{start: v.source(from, true), end: v.source(from+len(passage), false)})
	}
	return places
}

// findAll returns every span that has the passage, from the left and without overlaps.
func (v view) findAll(passage string) (places []splice) {
	for from := 0; ; from += len(passage) {
		i := strings.Index(v.text[from:], passage)
		if i < 0 {
			return places
		}
		from += i
		places = append(places, splice{start: v.source(from, true), end: v.source(from+len(passage), false)})
	}
}

// source converts an offset. One at a gap has two answers, and a span takes those that leave the gap outside it.
func (v view) source(offset int, pastGap bool) int {
	i := sort.Search(len(v.anchors), func(i int) bool { return v.anchors[i].view > offset }) - 1
	if i >= 0 && !pastGap && v.anchors[i].gap && v.anchors[i].view == offset {
		i--
	}
	if i < 0 {
		return offset
	}
	return v.anchors[i].source + offset - v.anchors[i].view
}
