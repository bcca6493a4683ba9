//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACommandRunsOnlyByItsNameOrByChoice(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(say("One."), say("Two."))
	s := w.terminal(100, 24)
	s.typeText("/accept")
	s.await("/rewind-accept")
	s.press("enter")
	s.await("There is no command /accept.")
	s.portray("mistyped-command")
	s.submit(" it all")
	s.await("/accept it all")
	assert.Empty(t, w.model.Requests())

	s.press("ctrl+c")
	s.submit("/hotk")
	s.typeText("x")
	s.await("/hotkeys x")
	s.press("ctrl+u")
	s.typeText("/eload")
	s.await("/reload")
	s.press("down", "up", "enter")
	s.await("Reloaded.")

	s.submit("/usr/bin/x fails")
	s.awaitReply("One.")
	s.submit(" /users gives a 404")
	s.awaitReply("Two.")
}

func TestACommandAfterAPromptLeavesAScriptItsAnswer(t *testing.T) {
	objectOnce := object{"type": "command", "command": "[ -e told ] || { touch told; echo More >&2; exit 2; }"}
	w := quietWorld(t, object{"hooks": object{"Stop": []object{{"hooks": []object{objectOnce}}}}})
	w.model.Play(say("First."), say("Second."))
	got := w.run("-p", "Go", "/cost")
	assert.Equal(t, "Second.\n", got.stdout)
	assert.Contains(t, got.stderr, "Cost: $")
}

func TestACommandThatFailsOrNeedsAPersonFailsAScript(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("write", object{"path": "a.txt", "content": "a"}), say("Written."))
	w.succeed("-p", "Write it")
	w.write("a.txt", "mine")
	for command, cause := range map[string]string{
		"/rewind":        "/rewind needs a person",
		"/rewind-redo":   "There is no undo to take back.",
		"/rewind-revert": "Left a.txt alone",
		"/diff":          "archimedes: /diff needs a git repository",
		"/mcp setup":     "needs the terminal UI",
		"/permission up": "/permission takes ask",
		"/help":          "/help is not available here.",
		"/model":         "/model is not available here.",
	} {
		for _, mode := range []string{"--mode=text", "--mode=json"} {
			got := w.run("-c", "-p", mode, command, "This is never sent")
			assert.Equal(t, 1, got.code, command)
			assert.Contains(t, got.stderr, cause)
		}
	}
	assert.Equal(t, []string{"Write it"}, prompts(w.lastRequest()))
	assert.Zero(t, w.run("-c", "-p", "/status", "/rewind-list").code)
}

func TestAMistypedCommandFailsAScriptAndAnEditorsTurnButNotRPC(t *testing.T) {
	w := quietWorld(t, nil)
	w.write(filepath.Join(w.agentDir, "prompts", "review.md"), "Review it")
	got := w.run("-p", "/reveiw this")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, "Did you mean /review?")
	e := w.acpEditor(object{})
	id := at(e.open("session/new", ""), "result.sessionId")
	refused := e.request("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": "/reveiw"}}})
	assert.Contains(t, at(refused, "error.message"), "Did you mean /review?")
	assert.Empty(t, w.model.Requests())

	w.succeed("-p", "/review", "/tmp is full", "/* why */")
	assert.Equal(t, []string{"Review it", "/tmp is full", "/* why */"}, prompts(w.lastRequest()))
	w.rpc(archimedes).prompt("/reveiw")
	assert.Equal(t, []string{"/reveiw"}, prompts(w.lastRequest()))
}

func (w *world) unsent() (all string) {
	paths, _ := filepath.Glob(filepath.Join(w.agentDir, "archimedes", "unsent", "*"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		all += string(text)
	}
	return all
}

func TestTheDraftAndTheQueueSurviveAKillAndAClosedTerminal(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(running("echo started; "+untilGo), say("Got it."))
	s := w.terminal(100, 24, "Start")
	s.await("\n   started")
	s.paste(w.write("shot.png", sunsetPNG(t, 64, 64)))
	s.await("[Image #1]")
	s.submit("a queued message")
	s.await("↳ steer")
	s.typeText("half a thought")
	w.eventually("the draft is saved", func() bool { return strings.Contains(w.unsent(), "half a thought") })

	beside := w.terminal(100, 24)
	beside.typeText("mine")
	w.eventually("the other draft is saved", func() bool { return strings.Contains(w.unsent(), "mine") })
	assert.NotContains(t, beside.text(), "half a thought", "its terminal is still open")
	s.kill()
	w.write("go", "")

	s = w.terminal(100, 24, "--continue")
	s.await("back in the editor", "a queued message", "half a thought")
	s.portray("draft-restored")
	s.typeText(" and more")
	s.await("half a thought and more")
	s.signal(syscall.SIGHUP)
	s.awaitExit()

	s = w.terminal(100, 24)
	s.await("half a thought and more")
	s.press("enter")
	s.awaitReply("Got it.")
	assert.Equal(t, []string{"[Image #1]a queued message\n\nhalf a thought and more"}, prompts(w.lastRequest()))
	assert.Equal(t, 1, strings.Count(string(w.lastRequest().Body), "data:image/png"))
	w.eventually("what was sent is forgotten", func() bool { return !strings.Contains(w.unsent(), "thought") })
}

func TestAKeyTypedIntoADialogIsNotKeptAsADraft(t *testing.T) {
	w := quietWorld(t, nil)
	s := w.terminal(100, 24)
	s.submit("/login groq")
	s.await("API key")
	s.typeText("gsk-S3CRET-1")
	s.await("••••")
	s.press("escape")
	s.awaitGone("••••")
	s.typeText("later")
	w.eventually("the draft is saved", func() bool { return strings.Contains(w.unsent(), "later") })
	assert.NotContains(t, w.unsent(), telltale)
}
