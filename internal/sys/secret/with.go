package secret

import (
	"cmp"
	"slices"
)

// With returns a set that masks these values too, however ordinary they look, while s itself does not. The masks are
// known to both, so that none is written over a secret.
func (s *Set) With(source string, values []string) *Set {
	if len(values) == 0 {
		return s
	}
	s.Add(source)
	more := &Set{parent: s}
	for _, value := range values {
		more.known = append(more.known, entriesFor(source, value)...)
	}
	return more
}

// longestFirst puts a value before any that it may hold.
func longestFirst(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(len(b.value), len(a.value)) })
	return entries
}
