//go:build linux

package rewind_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/protocol"
)

// choosing is any of the plugin's actions.
type choosing interface {
	Command(changes.Choice) *protocol.PluginAction
}

func action(which choosing, file, hunk string) *protocol.PluginAction {
	return which.Command(changes.Choice{File: file, Hunk: hunk})
}

// hunks has those of the file f.
func (r *rig) hunks() []string {
	return r.do(action(changes.Unified, "f", "")).(changes.Patch).Hunks
}

// spaced sets each word a hunk apart, in a file with a BOM, CRLF and no final newline.
func spaced(words ...string) string {
	lines := []string{"\ufeff" + words[0]}
	for i, word := range words[1:] {
		for line := range 8 {
			lines = append(lines, fmt.Sprintf("%d.%d", i, line))
		}
		lines = append(lines, word)
	}
	return strings.Join(lines, "\r\n")
}

func TestRandomHunksAreAcceptedAndReverted(t *testing.T) {
	fewerChecks(t)
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, "true")
		base, disk := []string{"a", "b", "c", "d"}, []string{"A", "B", "C", "D"}
		r.write("f", spaced(base...))
		r.turn(write("f", spaced(disk...)))
		open := func() (places []int) {
			for i := range disk {
				if disk[i] != base[i] {
					places = append(places, i)
				}
			}
			return places
		}
		for len(open()) > rapid.IntRange(0, 1).Draw(t, "left") {
			hunks, places := r.hunks(), open()
			require.Len(t, hunks, len(places))
			at := rapid.IntRange(0, len(hunks)-1).Draw(t, "hunk")
			switch i := places[at]; rapid.SampledFrom([]string{"accept", "revert", "regret", "restart"}).Draw(t,
				"deed") {
			case "accept":
				r.do(action(changes.Accept, "f", hunks[at]))
				base[i] = disk[i]
			case "revert":
				r.do(action(changes.Revert, "f", hunks[at]))
				disk[i] = base[i]
			case "regret":
				r.do(action(changes.Revert, "f", hunks[at]))
				r.do(action(changes.Undo, "", ""))
			case "restart":
				r.restart()
			}
			if !slices.Equal(places, open()) {
				require.False(t, r.try(action(changes.Revert, "f", rapid.SampledFrom(hunks).Draw(t, "stale"))).Success)
			}
			require.Empty(t, r.asked)
			require.Equal(t, spaced(disk...), r.read("f"))
		}
		if len(open()) > 0 {
			r.command("/rewind-revert")
		}
		require.Empty(t, r.changed())
		require.Equal(t, spaced(base...), r.read("f"))
	})
}

func TestAHunkOfAFileThatWasEditedSince(t *testing.T) {
	r := newRig(t, "true")
	r.write("f", spaced("a", "b", "c"))
	r.turn(write("f", spaced("A", "B", "C")))
	stale := r.hunks()[0]
	r.write("f", spaced("A", "B", "mine"))
	for _, name := range []choosing{changes.Accept, changes.Revert} {
		assert.Contains(t, r.try(action(name, "f", stale), overwrite).Error, "has changed since this diff was made")
		assert.Contains(t, r.try(action(name, "", stale)).Error, "needs the id or path",
			"and is not taken to mean all files")
	}

	r.do(action(changes.Revert, "f", r.hunks()[0]), leave)
	assert.Equal(t, spaced("A", "B", "mine"), r.read("f"))
	r.do(action(changes.Revert, "f", r.hunks()[0]), overwrite)
	assert.Equal(t, "change  f  +1 -1  edited since", r.shown())
	assert.Equal(t, spaced("a", "B", "mine"), r.read("f"))

	r.do(action(changes.Accept, "f", r.hunks()[0]))
	r.command("/rewind-revert", leave)
	assert.Equal(t, spaced("a", "B", "mine"), r.read("f"), "the person's edit is still known to be theirs")

	r.do(action(changes.Revert, "f", r.hunks()[0]), overwrite)
	r.command("/rewind-undo")
	r.command("/rewind-revert", leave)
	assert.Equal(t, spaced("a", "B", "mine"), r.read("f"), "also after the last hunk has gone and come back")
}

func TestRevertingAHunkDoesNotMakeThePersonsLinesTheAgents(t *testing.T) {
	r := newRig(t, "true")
	r.write("f", spaced("a", "b", "c", "d"))
	r.turn(write("f", spaced("A", "b", "C", "d")))
	r.write("f", spaced("A", "mine\r\ntoo", "C", "also"))
	r.do(action(changes.Revert, "f", r.hunks()[0]), overwrite)
	require.Len(t, r.hunks(), 1)
	r.do(action(changes.Revert, "f", r.hunks()[0]), overwrite)
	assert.Equal(t, spaced("a", "mine\r\ntoo", "c", "also"), r.read("f"))
	assert.Empty(t, r.changed())

	r.command("/rewind-undo")
	assert.Equal(t, spaced("a", "mine\r\ntoo", "C", "also"), r.read("f"))
	assert.Len(t, r.hunks(), 1)
}

func TestARevertedHunkIsToldToTheModelAndKeptInTheTree(t *testing.T) {
	r := newRig(t, "true")
	r.write("f", spaced("a", "b"))
	first := r.turn(write("f", spaced("A", "B")), write("new", "text\n"))
	assert.Equal(t, changes.Patch{Text: "@@ -0,0 +1,1 @@\n+text\n"}, r.do(action(changes.Unified, "new", "")))
	r.do(action(changes.Revert, "f", r.hunks()[1]))
	assert.Contains(t, r.told, "Reverted a hunk of f.")

	second := r.turn()
	heard := r.model.Requests()[len(r.model.Requests())-1].Messages
	assert.True(t, strings.HasSuffix(heard[len(heard)-1].Text, "relying on them:\nf"))
	r.move(first.prompt, withCode)
	assert.Equal(t, spaced("a", "b"), r.read("f"))
	r.move(second.reply, withCode)
	assert.Equal(t, spaced("A", "b"), r.read("f"))
}
