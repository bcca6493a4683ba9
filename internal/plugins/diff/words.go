package diff

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// lookAhead is how many of the new lines an old one is compared with.
	lookAhead = 6
	// maxCompared is the bytes of the longest line whose words are compared.
	maxCompared = 500
	// alike is the share of their text that two lines must have in common to be versions of each other.
	alike = 0.5
)

// extent is a range of bytes.
type extent struct{ from, to int }

// pair finds the line that each removed one became, if any, and the words in which they differ.
func (c change) pair() {
	for before, after := range c.runs {
		for _, old := range before {
			best, most := -1, alike
			var gone, come []extent
			for i, candidate := range after[:min(len(after), lookAhead)] {
				if old.kind != removed || max(len(old.text), len(candidate.text)) > maxCompared {
					continue
				}
				if cut, put, shared := compare(old.text, candidate.text); shared > most {
					best = i
					most = shared
					gone = cut
					come = put
				}
			}
			if best >= 0 {
				old.partner, old.changed = after[best], gone
				after[best].partner, after[best].changed = old, come
				after = after[best+1:]
			}
		}
	}
}

// compare returns what only the first text has, what only the second has, and the share of both, spaces aside, that
// is common.
func compare(before, after string) (gone, come []extent, shared float64) {
	var vocabulary []string
	codes := map[string]rune{}
	encode := func(text string) (encoded []rune) {
		for text != "" {
			word := firstWord(text)
			if _, known := codes[word]; !known {
				codes[word] = rune(len(vocabulary))
				vocabulary = append(vocabulary, word)
			}
			encoded, text = append(encoded, codes[word]), text[len(word):]
		}
		return encoded
	}
	var inBefore, inAfter, common int
	for _, part := range diffmatchpatch.New().DiffMainRunes(encode(before), encode(after), false) {
		size := 0
		for _, code := range part.Text {
			size += len(vocabulary[code])
		}
		switch part.Type {
		case diffmatchpatch.DiffDelete:
			gone, inBefore = extend(gone, before, extent{inBefore, inBefore + size}), inBefore+size
		case diffmatchpatch.DiffInsert:
			come, inAfter = extend(come, after, extent{inAfter, inAfter + size}), inAfter+size
		default:
			common += ink(before[inBefore : inBefore+size])
			inBefore, inAfter = inBefore+size, inAfter+size
		}
	}
	return gone, come, float64(2*common) / float64(max(ink(before)+ink(after), 1))
}

func ink(text string) int { return len(text) - strings.Count(text, " ") }

// extend joins extents that only spaces part.
func extend(extents []extent, text string, next extent) []extent {
	if last := len(extents) - 1; last >= 0 && ink(text[extents[last].to:next.from]) == 0 {
		extents[last].to = next.to
		return extents
	}
	return append(extents, next)
}

// firstWord returns a name or a number, or else one grapheme.
func firstWord(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		return r != '_' && (unspaced || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark))
	})
	switch {
	case end < 0:
		return text
	case end > 0:
		return text[:end]
	}
	grapheme, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return grapheme
}
