//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const (
	shortLever = "package lever\n\n// Lift returns the load that a force can raise.\n" +
		"func Lift(force float64) float64 {\n\treturn force * 2\n}\n"
	leverTask = "Lengthen the lever"
)

func commitAll(w *world) {
	git := exec.Command("sh", "-ec",
		"git init -qb main; git add .; git -c user.name=Test -c user.email=test@example.com commit -qm start")
	git.Dir, git.Env = w.project, w.env
	require.NoError(w.t, git.Run())
}

// scriptLeverWork commits a project, which the model will change with each of the tools that can.
func scriptLeverWork(w *world) {
	w.write("lever.go", shortLever)
	w.write("notes.txt", "too short\n")
	commitAll(w)
	w.model.Play(
		call("edit", object{"path": "lever.go", "edits": []object{
			{"oldText": "\treturn force * 2", "newText": "\tconst arm = 40\n\treturn force * arm"},
		}}),
		call("write", object{"path": "docs/lever.md", "content": "# Lever\n\nIt moves the world.\n"}),
		call("bash", object{"command": "rm notes.txt"}),
	)
}

func leverScreen(t *testing.T) *screen {
	w := dialogWorld(t, nil)
	scriptLeverWork(w)
	s := w.terminal(100, 26)
	s.exchange(leverTask, "It is longer.")
	s.await("3 files changed +5 -2")
	return s
}

func TestChangedFilesAreReviewedOneByOne(t *testing.T) {
	s := leverScreen(t)
	s.snapshot("rewind-widget")
	s.write("notes.txt", "mine\n")
	s.submit("/changes")
	s.await("+ # Lever", "edited since")
	s.press("down")
	s.await("+     const arm = 40")
	s.snapshot("rewind-changes")

	s.press("r")
	s.awaitSelection("notes.txt")
	assert.Equal(t, shortLever, s.read("lever.go"))
	s.press("u")
	s.await("M lever.go")
	assert.Contains(t, s.read("lever.go"), "arm")
	s.press("up", "up", "a")
	s.awaitGone("A docs/lever.md")
	s.press("shift+r")
	s.await("Overwrite changes that were made since?", "enter answer")
	s.snapshot("rewind-conflict")
	s.pick("Leave alone")
	s.await("Left notes.txt alone")
	s.awaitGone("M lever.go")
	s.press("shift+a")
	s.awaitGone("esc close")
	assert.Equal(t, shortLever+"mine\n", s.read("lever.go")+s.read("notes.txt"))
	assert.FileExists(t, s.path("docs/lever.md"))
	assert.NotContains(t, s.text(), "/changes to review")
}

func TestTheTreeOffersToTakeTheFilesAlong(t *testing.T) {
	s := leverScreen(t)
	s.write("lever.go", "mine\n")
	goBack := func() {
		s.submit("/tree")
		s.awaitSelection("It is longer.")
		assert.NotContains(t, s.text(), "archimedes.rewind")
		s.press("home")
		s.awaitSelection(leverTask)
		s.press("enter")
		s.pick("No summary")
		s.await("Take the files to that point too?", "enter answer")
	}
	goBack()
	s.snapshot("rewind-tree")
	s.press("escape")
	s.await("The move was cancelled.")
	goBack()
	s.pick("overwriting")
	s.await("│ "+leverTask, "Rewound 3 files.")
	s.awaitGone("/changes to review")
	assert.Equal(t, shortLever+"too short\n", s.read("lever.go")+s.read("notes.txt"))
	assert.NoDirExists(t, s.path("docs"))

	s.press("ctrl+u")
	s.submit("/rewind-undo")
	s.await("Brought back 3 files.", "3 files changed")
	assert.Equal(t, "mine\n", s.read("lever.go"))
}

func TestWhatSubagentsChangeAtOnceIsRevertedWithoutConflict(t *testing.T) {
	w := newWorld(t)
	w.write("log", "start\n")
	w.write(".gitignore", "dist\n")
	commitAll(w)
	tasks := []string{"a", "b", "c", "d", "e", "f"}
	parts := cast{"Share the work": {delegating(tasks...)}}
	for _, task := range tasks {
		busy := running("for i in 1 2 3 4 5; do echo $i >>log; mkdir -p dist; echo $$ >dist/$i; " +
			"echo $$ >scratch; rm -f scratch; done")
		parts[task] = []scripted.Step{
			busy, writing("new/shared"), busy, writing("new/" + task), running("echo $$ >>new/shared"),
		}
	}
	w.cast(parts)
	w.succeed("-p", "Share the work")

	listed := w.run("-c", "-p", "/rewind-list")
	assert.Contains(t, listed.stdout+listed.stderr, "8 files changed")
	assert.NotRegexp(t, "edited since|maybe", listed.stdout+listed.stderr)
	w.run("-c", "-p", "/rewind-revert")
	assert.Equal(t, "start\n", w.read("log"))
	left, _ := os.ReadDir(w.path("new"))
	assert.Empty(t, left)
	assert.FileExists(t, w.path("dist/1"))
}

func TestWhatIsEditedWhileAPlanIsReadIsNotTheAgents(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", "old\n")
	commitAll(w)
	w.model.Play(call("offer_plan", object{"plan": "Do nothing."}))
	c := w.rpc(archimedes, "--permission", "plan")
	c.do("prompt", "message", "Plan")
	question := c.until("extension_ui_request")
	for question["method"] != "select" {
		question = c.until("extension_ui_request")
	}
	w.write("notes.txt", "mine\n")
	c.send("extension_ui_response", "id", question["id"], "value", at(question, "options.0"))
	c.until("agent_settled")
	c.do("prompt", "message", "/rewind-revert")
	assert.Equal(t, "mine\n", w.read("notes.txt"))
}

func TestAPlainClientRevertsWhatAScriptedRunChanged(t *testing.T) {
	w := newWorld(t)
	scriptLeverWork(w)
	w.succeed("-p", leverTask)
	w.write("lever.go", "mine\n")
	assert.Contains(t, w.run("-c", "-p", "/rewind-revert-file lever.go").stderr, "Left lever.go alone")

	c := w.rpc(archimedes, "--continue", "--no-extensions", "-e", "builtin:rewind")
	c.send("prompt", "message", "/rewind-list")
	assert.Equal(t, "3 files changed +4 -7\n"+
		"  2  created   docs/lever.md  +3\n"+
		"  1  modified  lever.go       +1 -6  edited since\n"+
		"  3  deleted   notes.txt      -1", c.until("extension_ui_request")["message"])
	c.do("prompt", "message", "/rewind-accept-file 2")
	id := c.send("prompt", "message", "/rewind-revert")
	question := c.until("extension_ui_request")
	assert.Contains(t, question["title"], "lever.go  +6 -1  edited since")
	c.send("extension_ui_response", "id", question["id"], "value", at(question, "options.1"))
	c.response(id)
	assert.Equal(t, shortLever+"too short\n", w.read("lever.go")+w.read("notes.txt"))

	c.prompt("Again")
	c.prompt("And again")
	sent := prompts(w.lastRequest())
	require.Len(t, sent, 4, "the model is told once")
	assert.Contains(t, sent[2], "\nlever.go\nnotes.txt")
	assert.Empty(t, ofType(c.seen, "plugin_state"))
	assert.NotContains(t, w.read(at(c.do("export_html"), "path").(string)), "archimedes.rewind")
}

func TestTheListSaysWhatIsInDoubtAndWhatIsNotRecorded(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write("lever.go", shortLever)
	w.model.Play(running("mkdir node_modules; touch node_modules/x; rm lever.go"),
		running("# unwatched\necho made >made.txt"))
	s := w.terminal(100, 26)
	s.submit("/changes")
	s.await("There are no changed files.")
	w.model.Play(say("It is gone."))
	s.submit(leverTask)
	s.awaitQuestion("needs to run outside the sandbox")
	s.press("enter")
	s.awaitReply("It is gone.")
	s.await("2 files changed")
	s.submit("/changes")
	s.await("- package lever", "maybe yours")
	s.press("r")
	s.awaitGone("D lever.go")
	s.press("u")
	s.await("D lever.go", "U redo", "+ made")
	s.snapshot("rewind-unrecorded")
	s.press("shift+u")
	s.awaitGone("D lever.go")
	s.press("a")
	s.awaitGone("esc close")
	s.submit("/changes")
	s.await("No change is on record.", "Not recorded: what commands changed in node_modules.")
}
