package textedit

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
)

const (
	maxHintLines     = 30
	maxHintLineRunes = 300
	trigramBuckets   = 1 << 16
)

// nearestHint continues the sentence that reports a missing passage with the lines that are most like it.
func nearestHint(text, passage string) string {
	lines := slices.Collect(strings.Lines(text))
	wanted := slices.Collect(strings.Lines(strings.Trim(passage, "\n")))
	start, ok := nearest(lines, wanted)
	if !ok {
		return ", nor is anything like it; read the file again"
	}
	found := lines[start:min(start+len(wanted), len(lines))]
	cause := ""
	if strings.Contains(withoutSpace(strings.Join(found, "")), withoutSpace(passage)) {
		cause = ", which differs only in white space"
	}
	// Of a long passage, show the part where it first goes wrong.
	agreeing := 0
	for agreeing < len(found) && strings.Contains(found[agreeing], wanted[agreeing]) {
		agreeing++
	}
	skipped := max(0, min(agreeing-contextLines, len(found)-maxHintLines))
	found = found[skipped:min(skipped+maxHintLines, len(found))]
	var hint strings.Builder
	fmt.Fprintf(&hint, ". The nearest match%s, from line %d:", cause, start+skipped+1)
	for _, line := range found {
		runes := []rune(strings.TrimSuffix(line, "\n"))
		if len(runes) > maxHintLineRunes {
			runes = append(runes[:maxHintLineRunes], '…')
		}
		hint.WriteString("\n" + string(runes))
	}
	return hint.String()
}

// nearest slides a window of len(wanted) lines over the text, and returns where it has the largest share of
// trigrams in common with wanted. That takes time in proportion to the text, where edit distance would not.
func nearest(lines, wanted []string) (start int, ok bool) {
	// lacking counts, for each trigram, how many more wanted has than the window.
	lacking := make([]int32, trigramBuckets)
	wantedSize := 0
	for _, line := range wanted {
		for trigram := range trigrams(line) {
			lacking[trigram]++
			wantedSize++
		}
	}
	if wantedSize == 0 {
		return 0, false
	}
	shared, windowSize, best := 0, 0, 0.0
	for i, line := range lines {
		for trigram := range trigrams(line) {
			lacking[trigram]--
			if lacking[trigram] >= 0 {
				shared++
			}
			windowSize++
		}
		if i >= len(wanted) {
			for trigram := range trigrams(lines[i-len(wanted)]) {
				lacking[trigram]++
				if lacking[trigram] > 0 {
					shared--
				}
				windowSize--
			}
		}
		if score := float64(shared) / float64(wantedSize+windowSize); score > best && shared*5 >= wantedSize*2 {
			start, best = max(0, i+1-len(wanted)), score
		}
	}
	return start, best > 0
}

// trigrams yields a hash of each byte of a line with the two before it, white space aside.
func trigrams(line string) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		const goldenRatio = 0x9e3779b1
		var recent uint32
		for i := range len(line) {
			if line[i] <= ' ' {
				continue
			}
			recent = (recent<<8 | uint32(line[i])) & 0xffffff
			if !yield(uint16(recent * goldenRatio >> 16)) {
				return
			}
		}
	}
}

func withoutSpace(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsSpace), "")
}
