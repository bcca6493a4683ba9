package list

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// wholeWordBonus puts an item that has a word as it was typed above any that only has its letters.
const wholeWordBonus = 1 << 20

// search keeps the items that match every word of the query.
func (l *List[T]) search() {
	l.shown = l.shown[:0]
	for i := range l.items {
		l.shown = append(l.shown, i)
	}
	words := strings.Fields(strings.ToLower(l.Query()))
	if len(words) == 0 {
		return
	}
	for _, item := range l.items[len(l.texts):] {
		l.texts = append(l.texts, strings.ToLower(l.Text(item)))
	}
	if !l.Literal {
		l.rank(words)
		return
	}
	for _, word := range words {
		l.shown = slices.DeleteFunc(l.shown, func(i int) bool { return !strings.Contains(l.texts[i], word) })
	}
}

func (l *List[T]) rank(words []string) {
	scores := make([]int, len(l.items))
	for _, word := range words {
		matches := fuzzy.FindFromNoSort(word, candidates{l.texts, l.shown})
		for row, match := range matches {
			i := l.shown[match.Index]
			l.shown[row] = i
			if strings.Contains(match.Str, word) {
				scores[i] += wholeWordBonus - len(match.Str)
			} else {
				scores[i] += min(match.Score, wholeWordBonus/2)
			}
		}
		l.shown = l.shown[:len(matches)]
	}
	slices.SortFunc(l.shown, func(a, b int) int { return cmp.Or(scores[b]-scores[a], a-b) })
}

// candidates is the fuzzy.Source of the texts that are still in the running.
type candidates struct {
	texts []string
	left  []int
}

func (c candidates) String(i int) string { return c.texts[c.left[i]] }

func (c candidates) Len() int { return len(c.left) }
