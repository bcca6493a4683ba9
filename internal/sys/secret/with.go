package secret

import (
	"cmp"
	"slices"
	"strings"
)

// With returns a set that masks these values too, exactly as they are given, while s itself does not. The masks are
// known to both, so that none is written over a secret.
func (s *Set) With(source string, values []string) *Set {
	if len(values) == 0 {
		return s
	}
	s.Add(source)
	more := &Set{parent: s}
	for _, value := range values {
		lineEnd := value[len(strings.TrimRight(value, "\n")):]
		more.known = append(more.known, entry{value, maskStart + source + maskEnd + lineEnd})
	}
	return more
}

// longestFirst puts a value before any that it may hold.
func longestFirst(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(len(b.value), len(a.value)) })
	return entries
}
