package subagent

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheSchedulerCountsWhoWorksAndLeavesNoSlotIdle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &scheduler{limit: rapid.IntRange(1, 3).Draw(t, "limit")}
		var live []*slot
		pick := func(t *rapid.T) *slot {
			if len(live) == 0 {
				t.Skip()
			}
			return live[rapid.IntRange(0, len(live)-1).Draw(t, "slot")]
		}
		t.Repeat(map[string]func(*rapid.T){
			"enqueue": func(t *rapid.T) {
				claim := &slot{among: s, depth: rapid.IntRange(1, 3).Draw(t, "depth")}
				claim.start = func() {
					require.LessOrEqual(t, s.working, s.limit)
					require.False(t, slices.ContainsFunc(s.queue, func(q *slot) bool { return q.depth > claim.depth }))
				}
				live = append(live, claim)
				s.enqueue(claim)
			},
			"await": func(t *rapid.T) { pick(t).await(1) },
			"take back": func(t *rapid.T) {
				claim := pick(t)
				claim.await(-min(claim.awaited, 1))
			},
			"release": func(t *rapid.T) {
				claim := pick(t)
				s.release(claim)
				live = slices.DeleteFunc(live, func(other *slot) bool { return other == claim })
			},
			"": func(t *rapid.T) {
				s.admit()
				working := slices.DeleteFunc(slices.Clone(live), func(claim *slot) bool { return !claim.works() })
				require.Len(t, working, s.working)
				require.True(t, len(s.queue) == 0 || s.working >= s.limit)
			},
		})
	})
}
