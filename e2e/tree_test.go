//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// branchedScreen has asked for a lever, gone back, and asked for a pulley.
func branchedScreen(t *testing.T) *screen {
	w := dialogWorld(t, object{"doubleEscapeAction": "tree"})
	w.write("ship.txt", "heavy")
	w.model.Play(call("read", object{"path": "ship.txt"}))
	s := w.terminal(100, 26)
	s.exchange("Move the ship", "It is heavy.")
	s.exchange("Use a lever", "The lever broke.")
	s.press("escape", "escape")
	s.awaitSelection("The lever broke.")
	s.press("up", "enter")
	s.await("You leave 1 message behind")
	s.press("enter")
	s.await("│ Use a lever")
	s.press("ctrl+w")
	s.exchange("pulley", "It moves!")
	assert.Equal(t, []string{"Move the ship", "Use a pulley"}, prompts(w.lastRequest()))
	s.submit("/tree")
	s.awaitSelection("It moves!")
	return s
}

func TestTheTreeFiltersFoldsLabelsAndSearches(t *testing.T) {
	s := branchedScreen(t)
	s.press("ctrl+left")
	s.awaitSelection("Use a pulley")
	s.press("shift+l")
	s.await("A label for the entry")
	s.submit("works")
	s.awaitSelection("[works]")
	s.snapshot("tree")
	s.press("ctrl+left")
	s.awaitSelection("▸")
	s.awaitGone("model  It moves!")
	s.press("ctrl+right")
	s.await("model  It moves!")

	s.press("ctrl+t")
	s.awaitGone("read   ship.txt")
	s.press("ctrl+o")
	s.await("user-only")
	s.awaitGone("model  It moves!")
	s.press("ctrl+l")
	s.awaitGone("you    Move the ship")
	s.press("ctrl+a")
	s.await("model change")
	s.press("ctrl+d")
	s.awaitGone("model change")

	s.typeText("lever broke")
	s.awaitSelection("The lever broke.")
	s.press("ctrl+x")
	s.awaitCopied("The lever broke.")
	assert.Contains(t, s.read(s.sessions()[0]), `"label":"works"`)
}

func TestLeavingABranchCanTakeASummaryAlong(t *testing.T) {
	s := branchedScreen(t)
	s.press("enter")
	s.await("You are already there.")
	s.submit("/tree")
	s.pick("model  The lever broke.")
	s.await("Take a summary along?")
	s.snapshot("tree-summary")
	s.model.PlaySide(say("Pulleys work."))
	s.pick("with a focus")
	s.await("What should the summary keep?")
	s.submit("what worked")
	s.awaitGone("It moves!")
	s.awaitReply("The lever broke.")
	s.exchange("What now?", "Try a pulley.")
	requests := s.model.Requests()
	assert.Contains(t, prompts(requests[len(requests)-2])[0], "what worked")
	sent := strings.Join(prompts(s.lastRequest()), "\n")
	assert.Contains(t, sent, "Pulleys work.")
	assert.NotContains(t, sent, "Use a pulley")
}

func TestTheTreeServesTwentyThousandEntriesWithManyForks(t *testing.T) {
	w := dialogWorld(t, nil)
	var file strings.Builder
	fmt.Fprintf(&file, `{"type":"session","version":3,"id":"long","timestamp":"2026-01-01T00:00:00.000Z","cwd":%q}`+"\n", w.project)
	for i := 1; i <= 20_000; i++ {
		parent := i - 1
		if i%10 == 0 {
			parent = i - 3
		}
		fmt.Fprintf(&file, `{"type":"message","id":"%d","parentId":"%d","message":{"role":"user","content":"Grain %d.","timestamp":1}}`+"\n", i, parent, i)
	}
	s := w.terminal(100, 30, "--session", w.write("long.jsonl", file.String()))
	s.submit("/tree")
	s.awaitSelection("Grain 20000.")
	s.snapshot("tree-deep")
	s.press("home")
	s.awaitSelection("Grain 1.")
	s.typeText("grain 12345.")
	s.awaitSelection("Grain 12345.")
	s.press("enter")
	s.pick("No summary")
	s.await("│ Grain 12345.", "Grain 12344.")
}
