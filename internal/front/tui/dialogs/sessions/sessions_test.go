package sessions

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// treeOf gives entry i the parent parents[i], or none for -1. An entry is a prompt unless it is among the quiet ones.
func treeOf(parents []int, quiet ...int) protocol.Tree {
	s := session.New(session.Spec{})
	for i, parent := range parents {
		entry := session.MessageEntry(llm.UserMessage(llm.Text(fmt.Sprint(i))))
		if slices.Contains(quiet, i) {
			entry = &session.Entry{Link: session.Link{Kind: session.KindModelChange}, ModelID: fmt.Sprint(i)}
		}
		s.MoveTo(nil)
		if parent >= 0 {
			s.MoveTo(s.Entries()[parent])
		}
		_ = s.Append(entry)
	}
	return protocol.Tree{Tree: s.Tree(), LeafID: &s.Leaf().ID}
}

func TestOnlyForksIndentEvenBehindHiddenEntries(t *testing.T) {
	var drawn []string
	for _, n := range newTree(treeOf([]int{-1, 0, 1, 2, 2, 1, 5, 6}, 1, 5)).layOut("default") {
		drawn = append(drawn, n.guides(0, shownForks)+n.text)
	}
	assert.Equal(t, []string{"0", "├ 2", "│ ├ 3", "│ └ 4", "└ 6", "  7"}, drawn)
}

func TestRowsAreThePassingEntriesOutsideFoldsEachBelowItsAncestors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parents := make([]int, rapid.IntRange(1, 60).Draw(t, "size"))
		for i := range parents {
			parents[i] = i - 1 - rapid.IntRange(0, min(i, 4)).Draw(t, "back")
		}
		grown := newTree(treeOf(parents, rapid.SliceOf(rapid.IntRange(0, 60)).Draw(t, "quiet")...))
		filter, all := rapid.SampledFrom(config.TreeFilters()).Draw(t, "filter"), grown.layOut("all")
		require.Len(t, all, len(parents))
		folded := rapid.SampledFrom(all).Draw(t, "folded")
		folded.folded = folded.passes(filter)

		want := slices.DeleteFunc(slices.Clone(all), func(n *node) bool {
			return !n.passes(filter) || folded.folded && slices.Contains(session.Branch(n.Entry.Parent()), folded.Entry)
		})
		rows := grown.layOut(filter)
		require.True(t, slices.Equal(want, rows))
		for row, n := range rows {
			require.Less(t, slices.Index(rows, n.parent.shownAs(filter)), row)
		}
	})
}

func TestThreadsKeepEverySessionEvenInARing(t *testing.T) {
	var sessions []*stored
	for _, pair := range [][2]string{
		{"fork", "old"},
		{"alone", "deleted"},
		{"old", ""},
		{"x", "y"},
		{"y", "x"},
		{"self", "self"},
	} {
		sessions = append(sessions, &stored{
			File: session.File{Path: pair[0], Header: session.Header{ParentSession: pair[1]}},
		})
	}
	var drawn []string
	for _, s := range byThread.arrange(sessions) {
		drawn = append(drawn, fmt.Sprint(s.Path, s.depth))
	}
	assert.Equal(t, []string{"old0", "fork1", "alone0", "x0", "y1", "self0"}, drawn)
}

func BenchmarkTreeOfTwentyThousand(b *testing.B) {
	parents := make([]int, 20_000)
	for i := range parents {
		parents[i] = i - 1
		if i%10 == 9 {
			parents[i] = i - 3
		}
	}
	whole := treeOf(parents)
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			newTree(whole)
		}
	})
	b.Run("lay out", func(b *testing.B) {
		for grown := newTree(whole); b.Loop(); {
			grown.layOut("default")
		}
	})
}
