package edit

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"archimedes/internal/sys/jsonx"
)

// leaves is a nested object by its paths of two names. It has no empty object.
type leaves map[[2]string]int

func (l leaves) json() jsonx.Value {
	nested := map[string]map[string]int{}
	for path, value := range l {
		if nested[path[0]] == nil {
			nested[path[0]] = map[string]int{}
		}
		nested[path[0]][path[1]] = value
	}
	return jsonx.MustMarshal(nested)
}

func TestAMergeKeepsBothSidesChangesAndReportsAClash(t *testing.T) {
	path := rapid.SampledFrom([][2]string{{"a", "x"}, {"a", "y"}, {"b", "x"}, {"b", "y"}})
	objects := rapid.MapOf(path, rapid.IntRange(1, 3))
	rapid.Check(t, func(t *rapid.T) {
		was, mine, theirs := objects.Draw(t, "was"), objects.Draw(t, "mine"), objects.Draw(t, "theirs")
		want, wantClash := leaves(maps.Clone(theirs)), false
		for _, side := range []leaves{was, mine} {
			for at := range side {
				if mine[at] == was[at] {
					continue
				}
				wantClash = wantClash || theirs[at] != was[at] && theirs[at] != mine[at]
				want[at] = mine[at]
				if mine[at] == 0 {
					delete(want, at)
				}
			}
		}
		merged, clash := Merge(leaves(was).json(), leaves(mine).json(), leaves(theirs).json())
		var got map[string]map[string]int
		assert.NoError(t, jsonx.Unmarshal(merged, &got))
		maps.DeleteFunc(got, func(_ string, inner map[string]int) bool { return len(inner) == 0 })
		assert.JSONEq(t, string(want.json()), string(jsonx.MustMarshal(got)))
		assert.Equal(t, wantClash, clash)
	})
}
