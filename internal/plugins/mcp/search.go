package mcp

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// rank returns the tools that have any of a query's words, the best first. A word counts for more in a name than in a
// description, and for more the fewer tools have it.
func rank(tools []*remoteTool, query string) []*remoteTool {
	terms := slices.Compact(slices.Sorted(slices.Values(words(brief(query, 300)))))
	weights, holders := make([][]float64, len(tools)), make([]float64, len(terms))
	for i, t := range tools {
		name, server := words(t.Name), words(t.source.Name+" "+t.source.Description)
		about := words(brief(t.Description, 1000) + " " + signature(t.Schema))
		for j, term := range terms {
			weight := max(4*match(name, term), 2*match(server, term), match(about, term))
			weights[i] = append(weights[i], weight)
			if weight > 0 {
				holders[j]++
			}
		}
	}
	scores := map[*remoteTool]float64{}
	var found []*remoteTool
	for i, t := range tools {
		for j, weight := range weights[i] {
			if weight > 0 {
				scores[t] += weight * math.Log(1+float64(len(tools))/holders[j])
			}
		}
		if strings.EqualFold(t.Name, query) || strings.EqualFold(t.name, query) {
			scores[t] = math.Inf(1)
		}
		if scores[t] > 0 {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *remoteTool) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return found
}

// match is 1 for the word itself or its plural, and less for a word that holds it or is its stem.
func match(words []string, term string) (best float64) {
	for _, word := range words {
		switch {
		case strings.TrimSuffix(word, "s") == strings.TrimSuffix(term, "s"):
			return 1
		case len(term) >= 4 && strings.Contains(word, term), len(word) >= 4 && strings.HasPrefix(term, word):
			best = 0.5
		}
	}
	return best
}

// words splits at whatever is no letter or digit, and within camelCase.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
