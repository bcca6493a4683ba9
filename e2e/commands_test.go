//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

var selectedRow = regexp.MustCompile(`(?m)^│ › .*$`)

// dialogWorld is quiet and has no footer either, so that a screen holds little but its dialog.
func dialogWorld(t testing.TB, settings object) *world {
	bare := object{"archimedes.footer": object{"enabled": false}}
	maps.Copy(bare, settings)
	return quietWorld(t, bare)
}

// selection returns the row under the cursor of the open list.
func (s *screen) selection() string { return selectedRow.FindString(s.text()) }

func (s *screen) awaitSelection(text string) {
	s.t.Helper()
	s.until("the cursor on "+text, func() bool { return strings.Contains(s.selection(), text) })
}

// moveTo presses Down until the cursor of the open list is on a row that has the text.
func (s *screen) moveTo(text string) {
	s.t.Helper()
	s.await(text, "│ › ")
	for range 50 {
		before := s.selection()
		if strings.Contains(before, text) {
			return
		}
		s.press("down")
		s.until("the cursor to move", func() bool { return s.selection() != before && s.selection() != "" })
	}
	s.t.Fatalf("no row has %q:\n%s", text, s.text())
}

func (s *screen) pick(text string) {
	s.t.Helper()
	s.moveTo(text)
	s.press("enter")
}

// exchange sends a prompt, and waits for the scripted answer.
func (s *screen) exchange(prompt, answer string) {
	s.t.Helper()
	s.model.Play(say(answer))
	s.submit(prompt)
	s.awaitReply(answer)
}

// awaitSetting waits until settings.json, which must have no comments, holds a value at a path of keys.
func (s *screen) awaitSetting(want any, keys ...string) {
	s.t.Helper()
	s.until("the setting "+strings.Join(keys, "."), func() bool {
		var value any
		require.NoError(s.t, json.Unmarshal([]byte(s.read(s.settingsFile())), &value))
		for _, key := range keys {
			members, _ := value.(object)
			value = members[key]
		}
		return assert.ObjectsAreEqual(want, value)
	})
}

func (s *screen) awaitCopied(text string) {
	s.t.Helper()
	s.awaitWritten("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)))
}

func TestNameSessionCopyAndNew(t *testing.T) {
	w := dialogWorld(t, object{"sessionDir": "~/kept"})
	s := w.terminal(100, 30)
	s.submit("/copy")
	s.await("no answer to copy")
	s.submit("/name")
	s.await("has no name")
	s.exchange("First", "An answer")
	s.submit("/name Levers  and pulleys")
	s.await("is named Levers and pulleys")
	s.submit("/copy")
	s.awaitCopied("An answer")
	s.awaitGone("copied")
	s.submit("/session")
	s.await("1 prompt · 1 answer")
	for _, varying := range [][2]string{{`\d{4}-\d\d-\d\dT[\d-]+Z`, "TIME"}, {`[0-9a-f-]{10,}`, "ID"}} {
		s.mask(varying[0], varying[1])
	}
	s.snapshot("session")

	s.submit("/new")
	s.awaitGone("An answer")
	s.exchange("Second", "Another")
	assert.Equal(t, []string{"Second"}, prompts(w.lastRequest()))
}

func TestForkAndCloneLeaveTheOriginal(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(100, 24)
	s.exchange("Lift the world", "With what?")
	s.exchange("A long lever", "And a place to stand?")
	s.submit("/fork")
	s.awaitSelection("A long lever")
	s.snapshot("fork")
	s.press("enter")
	s.await("This is a fork", "│ A long lever")
	s.exchange(", please", "Here it is.")
	assert.Equal(t, []string{"Lift the world", "A long lever, please"}, prompts(w.lastRequest()))

	s.submit("/clone")
	s.await("This is a copy", "Here it is.")
	require.Len(t, w.sessions(), 3)
	assert.NotContains(t, w.read(w.sessions()[0]), "please")
}

func TestCompactTakesAFocus(t *testing.T) {
	w := dialogWorld(t, object{"compaction": object{"keepRecentTokens": 1}})
	s := w.terminal(100, 30)
	s.exchange("First", "One")
	s.exchange("Second", "Two")
	w.model.PlaySide(say("The gist"), say("The gist"))
	s.submit("/compact keep the levers")
	s.awaitReply("ompacted")
	s.exchange("Third", "Three")
	assert.Contains(t, prompts(w.lastRequest())[0], "The gist")
	assert.Contains(t, prompts(w.model.Requests()[2])[0], "keep the levers")
}

func TestAnExportedSessionIsImportedWithItsID(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(120, 30)
	s.exchange("Remember me", "I will")
	s.submit("/export")
	s.await("Exported to ~/project/archimedes-session-")
	s.submit(`/export "~/my copy.jsonl"`)
	s.await("Exported to ~/my copy.jsonl")
	s.quit()
	original, exported := w.sessions()[0], w.read(filepath.Join(w.home, "my copy.jsonl"))
	_, idAndExtension, _ := strings.Cut(filepath.Base(original), "_")
	require.NoError(t, os.Remove(original))

	s = w.terminal(120, 30)
	s.submit("/import " + w.write("notes.txt", "no session"))
	s.await("not a session")
	s.submit("/import ~/my copy.jsonl")
	s.await("Imported my copy.jsonl", "I will")
	s.exchange("Still there?", "Yes")
	require.Len(t, w.sessions(), 1)
	assert.Contains(t, w.sessions()[0], idAndExtension)
	assert.Equal(t, exported, w.read(filepath.Join(w.home, "my copy.jsonl")))

	s.submit("/import ~/my copy.jsonl")
	s.awaitGone("Still there?")
	require.Len(t, w.sessions(), 2)
	assert.NotContains(t, w.sessions()[1], idAndExtension)
}

func TestContextPicturesWhatFillsTheWindow(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write("AGENTS.md", strings.Repeat("Be brief. ", 300))
	w.write("lever.go", strings.Repeat("// a long lever\n", 1500))
	w.model.Play(call("read", object{"path": "lever.go"}), scripted.Step{Text: "Read.", Usage: &scripted.Usage{Input: 31_990, Output: 10}})
	s := w.terminal(100, 42)
	s.submit("Read the lever")
	s.awaitReply("Read.")
	s.submit("/context")
	s.await("32k of 128k tokens · 25.0% · counted", "AGENTS.md", "    lever.go", "    bash")
	s.mask(` [ ━]+[\d.]+k?( +<?[\d.]+%)?$`, " N") // the prompt holds this test's paths
	s.mask(`[◆▲■●]( [◆▲■●])+`, "USED")
	s.snapshot("context")
}

func TestHotkeysAndReloadShowTheUsersBindings(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(100, 30)
	w.write(filepath.Join(w.agentDir, "keybindings.json"), `{"app.session.tree": "alt+t"}`)
	w.write(filepath.Join(w.agentDir, "prompts", "review.md"), "Review it")
	s.submit("/reload")
	s.await("Reloaded.")
	s.submit("/hotkeys")
	s.await("Send, or steer")
	s.snapshot("hotkeys")
	s.typeText("session's tree")
	s.awaitSelection("alt+t")
	s.press("enter")
	s.awaitCopied("app.session.tree")
	s.exchange("/review", "Reviewed")
	assert.Equal(t, []string{"Review it"}, prompts(w.lastRequest()))
	s.press("alt+t")
	s.await("─ Tree ─")
}

func TestTrustIsAskedFirstAndKeepsWhatWasTypedAhead(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write(".pi/APPEND_SYSTEM.md", "Speak Greek.")
	s := w.emulate(w.command(archimedes, "Hello"), 100, 24)
	s.send("typed ahead")
	s.await("Trust this project?", "enter counts the second time")
	s.press("enter")
	s.await("Trust this project?", "enter choose")
	s.snapshot("trust")
	s.press("enter")
	s.await("This project is trusted.")
	s.awaitReply("done")
	assert.Contains(t, w.lastRequest().System, "Speak Greek.")
	assert.JSONEq(t, `{"`+w.project+`": true}`, w.read(filepath.Join(w.agentDir, "trust.json")))

	s.await("│ typed ahead")
	s.press("ctrl+u")
	s.submit("/trust")
	s.pick("Do not trust it")
	s.await("This project is not trusted.")
	s.exchange("Again", "In English")
	assert.NotContains(t, w.lastRequest().System, "Speak Greek.")
	s.submit("/trust")
	s.pick("Trust its parent")
	s.until("the parent's decision", func() bool {
		return strings.Contains(w.read(filepath.Join(w.agentDir, "trust.json")), w.home+`": true`)
	})
	s.quit()
	w.succeed("-p", "Once more")
	assert.Contains(t, w.lastRequest().System, "Speak Greek.")
}
