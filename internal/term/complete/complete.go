// Package complete finds what the text before the caret may become: a slash command, an @file or a path.
package complete

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sahilm/fuzzy"
)

// Item is one completion.
type Item struct {
	// Label and Detail are for the list. They are foreign text.
	Label, Detail string
	Insert        string
}

// Offer is the completions, best first. Each one's Insert replaces the last Replace bytes before the caret.
type Offer struct {
	Replace int
	Items   []Item
}

// Commands offers the items, labelled "/name", that match a draft which is so far only the start of a command.
// Those that start with what was typed come first, in their given order.
func Commands(before string, items []Item) Offer {
	query, isCommand := strings.CutPrefix(strings.ToLower(before), "/")
	if !isCommand || strings.ContainsFunc(query, unicode.IsSpace) {
		return Offer{}
	}
	if query == "" {
		return Offer{len(before), items}
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = strings.TrimPrefix(strings.ToLower(item.Label), "/")
	}
	matches := fuzzy.FindNoSort(query, names)
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int {
		fitA, fitB := fitOf(a.Str, query), fitOf(b.Str, query)
		if fitA == prefix && fitB == prefix {
			return 0
		}
		return cmp.Or(cmp.Compare(fitA, fitB), cmp.Compare(b.Score, a.Score))
	})
	offer := Offer{Replace: len(before)}
	for _, match := range matches {
		offer.Items = append(offer.Items, items[match.Index])
	}
	return offer
}

// fit is how plainly a name matches a query, from best to worst. It outranks the fuzzy score.
type fit int

const (
	exact fit = iota
	prefix
	inside
	scattered
)

// fitOf takes both in lower case.
func fitOf(name, query string) fit {
	switch at := strings.Index(name, query); {
	case name == query:
		return exact
	case at == 0:
		return prefix
	case at > 0:
		return inside
	}
	return scattered
}
