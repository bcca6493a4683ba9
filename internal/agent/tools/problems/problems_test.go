package problems

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// errorsIn has an error for each word that starts with "bad", of a file with a word on each line.
func errorsIn(words string) (content string, found []Problem) {
	for line, word := range strings.Fields(words) {
		content += word + "\n"
		if strings.HasPrefix(word, "bad") {
			found = append(found, Problem{Path: "f", Message: "wrong", Line: line})
		}
	}
	return content, found
}

func addedLines(before, after string) (lines []int) {
	oldContent, olds := errorsIn(before)
	newContent, news := errorsIn(after)
	for _, p := range Added(olds, news, map[string]*Change{"f": Compare(oldContent, newContent)}) {
		lines = append(lines, p.Line)
	}
	return lines
}

func TestOnlyNewErrorsAreAdded(t *testing.T) {
	assert.Empty(t, addedLines("a bad b", "x y a bad b"), "pushed down")
	assert.Empty(t, addedLines("bad a b c", "a b c bad"), "moved")
	assert.Empty(t, addedLines("a bad1 b", "x a bad2 b"), "reworded")
	assert.Equal(t, []int{0}, addedLines("a bad b", "bad a bad b"), "repeated above")
	assert.Equal(t, []int{3}, addedLines("a bad b", "a bad b bad"), "repeated below")
	assert.Equal(t, []int{3}, addedLines("a bad1 b c", "a good b bad2"), "one mended, and one made")
	before := []Problem{{"a", "unused", 1}, {"a", "fixed", 2}}
	after := []Problem{{"a", "unused", 5}, {"a", "unused", 9}, {"b", "fixed", 2}}
	assert.Equal(t, after[1:], Added(before, after, nil), "without the texts")
	assert.Empty(t, Added([]Problem{{"f", "also at f:3:1", 5}}, []Problem{{"f", "also at f:4:1", 6}}, nil))
}

func TestAnInsertedErrorIsFoundWhereItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "bad1", "bad2"})).Draw(t, "words")
		at := rapid.IntRange(0, len(words)).Draw(t, "at")
		before := strings.Join(words, " ")
		assert.Equal(t, []int{at}, addedLines(before, strings.Join(slices.Insert(words, at, "bad3"), " ")))
	})
}
