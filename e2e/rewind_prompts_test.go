//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

// threePrompts changes three files, then none, and then one of the three again.
func threePrompts(w *world, start func() *screen) *screen {
	scriptLeverWork(w)
	s := start()
	s.exchange(leverTask, "It is longer.")
	s.exchange("Why does it work?", "By leverage.")
	w.model.Play(call("bash", object{"command": "echo Again. >>docs/lever.md"}))
	s.exchange("Say more in the docs", "Said.")
	return s
}

func TestRewindTakesBackTheConversationTheCodeOrBoth(t *testing.T) {
	w := quietWorld(t, nil)
	s := threePrompts(w, func() *screen { return w.terminal(100, 30) })
	const written = "# Lever\n\nIt moves the world.\n"
	s.press("escape", "escape")
	s.awaitSelection("Say more in the docs")
	s.await("Restores 1 file.")
	s.press("right", "right", "enter")
	s.await("Reverted docs/lever.md.", "Said.")
	assert.Equal(t, written, w.read("docs/lever.md"))
	s.submit("/rewind-undo")
	s.await("Brought back docs/lever.md.")

	s.submit("/rewind")
	s.awaitSelection("Say more in the docs")
	s.press("tab", "enter")
	s.await("Went back to before “Say more in the docs”.", "│ Say more in the docs")
	s.awaitGone("Said.")
	assert.Equal(t, written+"Again.\n", w.read("docs/lever.md"))

	s.press("ctrl+u")
	s.exchange("Thanks", "Welcome.")
	s.await("main ~2")
	s.submit("/rewind")
	s.awaitSelection("Thanks")
	s.press("up", "up")
	s.await("D notes.txt", "Restores 3 files.")
	s.mask(` · (no )?sandbox.*`, "")
	s.snapshot("rewind-prompts")
	s.press("enter")
	s.await("Rewound 3 files.", "│ "+leverTask)
	s.awaitGone("main ~")
	assert.Equal(t, shortLever+"too short\n", w.read("lever.go")+w.read("notes.txt"))
	assert.NoDirExists(t, w.path("docs"))
}

func TestUndoAsksBeforeItLosesThePersonsWork(t *testing.T) {
	s := leverScreen(t)
	s.write("lever.go", "mine\n")
	s.submit("/undo")
	s.await("Overwrite changes that were made since?", "enter answer")
	s.press("escape")
	s.awaitGone("Overwrite")
	assert.NoFileExists(t, s.path("notes.txt"))
	s.submit("/undo")
	s.await("enter answer")
	s.pick("Leave alone")
	s.await("Rewound 2 files.", "Left lever.go alone", "│ "+leverTask)
	assert.Equal(t, "mine\ntoo short\n", s.read("lever.go")+s.read("notes.txt"))
	s.press("ctrl+u")
	s.submit("/undo")
	s.await("There is no prompt to go back to yet.")
}

func TestUndoTakesBackAPromptWithItsSteering(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *screen{
		"terminal": func(t *testing.T) *screen { return quietWorld(t, nil).terminal(100, 44) },
		"Pi":       func(t *testing.T) *screen { return piWorld(t, nil).inPi(44) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.model.Play(
				call("write", object{"path": "a.txt", "content": "a"}),
				call("bash", object{"command": "echo wait$((1+1)); until [ -e ../release ]; do sleep 0.05; done"}),
				call("write", object{"path": "b.txt", "content": "b"}), say("Wrote both."),
				call("write", object{"path": "c.txt", "content": "c"}), say("Wrote the third."),
			)
			s.submit("Write a file")
			s.await("wait2")
			s.submit("And another")
			s.typeText("Then a third")
			s.press("alt+enter")
			s.until("the follow-up", func() bool {
				return regexp.MustCompile(`(then|Follow-up:) +Then a third`).MatchString(s.text())
			})
			s.write("../release", "")
			s.awaitAnswer("Wrote the third.")
			s.submit("/rewind")
			s.await("Restores 1 file.", "a.txt, b.txt")
			s.press("enter")
			s.await("Rewound c.txt.")
			s.press("ctrl+u")
			s.submit("/undo")
			s.await("Rewound 2 files.", "│ Write a file")
			assert.NoFileExists(t, s.path("a.txt"))
			assert.NoFileExists(t, s.path("b.txt"))
		})
	}
}

func TestUndoWorksFromTheShellAndLasts(t *testing.T) {
	w := newWorld(t)
	w.model.Play(say("One."), call("write", object{"path": "a.txt", "content": "a"}), say("Two."), say("Three."))
	w.succeed("-p", "First")
	w.succeed("-c", "-p", "Second")
	assert.Zero(t, w.run("-c", "-p", "/undo").code)
	assert.NoFileExists(t, w.path("a.txt"))
	w.succeed("-c", "-p", "Third")
	said := fmt.Sprint(w.lastRequest().Messages)
	assert.Contains(t, said, "First")
	assert.NotContains(t, said, "Second")
}

func TestInsidePiRewindIsOneStepAndACommandShowsItsDiff(t *testing.T) {
	w := piWorld(t, nil)
	w.write("lever.go", shortLever)
	commitAll(w)
	w.model.Play(call("bash", object{"command": "sed -i 's/2$/40/' lever.go; echo edited"}), say("Longer."))
	s := w.inPi(44)
	s.submit(leverTask)
	s.awaitAnswer("Longer.")
	s.await("edited", "M lever.go  +1 -1", "return force * 40")
	s.submit("/rewind")
	s.await("Restores 1 file.")
	s.portray("pi-rewind")
	s.press("enter")
	s.awaitGone("Longer.")
	s.await("Rewound lever.go.")
	assert.Equal(t, shortLever, w.read("lever.go"))
	s.press("ctrl+u")
	s.submit("/diff")
	s.await("There are no uncommitted changes.")
	s.submit("/status")
	s.await("Permission: ask")
}
