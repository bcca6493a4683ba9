//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func TestInsidePiCoreFooterAndDiff(t *testing.T) {
	w := piWorld(t, object{"quietStartup": false})
	w.write("lever.go", "package lever\n\nfunc Lift(arm int) int { return arm * 2 }\n")
	editing := call("edit", object{"path": "lever.go", "edits": []object{{"oldText": "arm * 2", "newText": "arm * 3"}}})
	editing.Thinking = "The arm is too short."
	w.model.Play(editing, call("edit", object{"path": "lever.go", "edits": []object{{"oldText": "absent", "newText": ""}}}), say("Longer."))
	s := w.inPi(56)
	s.await("╭───────╮", "project · m")
	s.submit("Lengthen it")
	s.awaitAnswer("Longer.")
	s.await("Thinking...", "The arm is too short.", "+1 -1", "return arm * 3", "Could not find", "$0.09")
	s.portray("pi-core")

	_, dark := s.colors("package lever")
	s.setDark(false)
	s.until("the light theme", func() bool { _, now := s.colors("package lever"); return now != dark })
	s.submit("/reload")
	s.await("Reloaded", "+1 -1")
}

func TestInsidePiSettingsAndSwitches(t *testing.T) {
	w := piWorld(t, nil)
	s := w.inPi(40)
	s.submit("/archimedes")
	s.await("Plugin settings", "editorBorder")
	s.portray("pi-settings")
	s.press("down", "enter", "ctrl+s")
	s.await("Saved 1 setting", "┌──")

	s.submit("/plugins")
	s.await("Plugins")
	s.press(slices.Repeat([]string{"down"}, 10)...)
	s.press("enter")
	s.await("○ todo")
	s.press("escape")
	s.awaitGone("esc close")
	s.submit("Hello") // by its answer the plugins have been loaded anew, which closes their dialogs
	s.awaitAnswer("done")
	s.submit("/agents")
	s.await("explore", "general")
	s.press("escape")
	s.awaitGone("explore")
	assert.NotContains(t, w.lastRequest().Tools, "manage_todo_list")
	assert.Contains(t, w.read(filepath.Join(w.agentDir, "settings.json")), `"enabled": false`)
}

func TestInsidePiPermissionAndRewind(t *testing.T) {
	w := piWorld(t, nil)
	w.inGit("init")
	w.write("build/a", "built\n")
	w.write("a.txt", "old\n")
	together := scripted.Step{Calls: slices.Concat(
		call("write", object{"path": "a.txt", "content": "new\n"}).Calls, call("write", object{"path": "b.txt", "content": "new\n"}).Calls,
	)}
	w.model.Play(readStep("a.txt"), together, call("bash", object{"command": "rm -rf build"}), say("Cleaned."))
	s := w.inPi(50)
	s.submit("Clean up")
	s.awaitQuestion("deletes whole directories")
	s.portray("pi-permission")
	s.press("enter")
	s.awaitAnswer("Cleaned.")
	s.await("3 files")
	assert.NoDirExists(t, w.path("build"))

	s.submit("/tree")
	s.await("user: Clean up")
	s.typeText("Clean up")
	s.awaitGone("assistant: Cleaned")
	s.press("enter")
	s.await("Summarize")
	s.press("enter")
	s.awaitQuestion("Restores 3 files") // the confined command is watched, so its change is known to be the agent's
	s.press("down", "enter")
	s.awaitGone("Cleaned.")
	s.await("Rewound 3 files") // in the transcript that Pi has drawn anew
	assert.Equal(t, []string{"old\n", "built\n"}, []string{w.read("a.txt"), w.read("build/a")})
	assert.NoFileExists(t, w.path("b.txt"))

	s.press("ctrl+u")
	s.submit("/permission plan")
	s.await("plan")
	w.model.Play(call("write", object{"path": "c.txt", "content": ""}), say("Only planned."))
	s.submit("Think first")
	s.awaitAnswer("Only planned.")
	assert.NoFileExists(t, w.path("c.txt"))
	assert.Contains(t, w.lastRequest().Tools, "offer_plan")
}

func TestInsidePiWaitsAndJobs(t *testing.T) {
	w := piWorld(t, nil)
	w.model.Play(call("bash", object{"command": "sleep 30"}), inBackground(untilGo+"; echo built"), call("wait", object{"seconds": 600, "description": "the deploy"}), say("Steered."), say("Noted."))
	s := w.inPi(50)
	s.submit("Deploy")
	s.await(`Waiting for "the deploy"`, "1 job")
	s.submit("Stop waiting")
	s.awaitAnswer("Steered.")
	w.write("go", "")
	s.awaitAnswer("Noted.")
	assert.Contains(t, lastWords(w.lastRequest()), "built")
}

func TestInsidePiNamesNoticesAndSideQuestions(t *testing.T) {
	w := piWorld(t, object{"archimedes.sessionName": object{}, "archimedes.notify": object{"delayMs": 10}})
	w.env = append(w.env, "TERM_PROGRAM=WezTerm")
	w.model.PlaySide(say("Bath physics"), say("It displaces water."))
	s := w.inPi(30)
	s.submit("Why does it float?")
	s.awaitWritten("\x1b]777;notify;Archimedes;Done")
	s.until("the name", func() bool { return strings.Contains(s.written(), "Bath physics") })
	s.submit("/btw why?")
	s.await("It displaces water.")
	assert.Contains(t, string(w.model.Requests()[2].Body), "Why does it float?")
	assert.Contains(t, w.read(w.sessions()[0]), `"name":"Bath physics"`)
}

func TestInsidePiAPastedImageGoesWithThePrompt(t *testing.T) {
	w := piWorld(t, nil)
	w.startX()
	s := w.inPi(30)
	s.setClipboard("image/png", sunsetPNG(t, 64, 32))
	s.press("ctrl+v")
	s.await("[Image #1]")
	s.paste(w.write("second.png", sunsetPNG(t, 32, 32)))
	s.await("[Image #2]")
	s.submit(" What are these?")
	s.awaitAnswer("done")
	assert.Equal(t, 2, w.lastRequest().Messages[0].Images)
}

func TestInsidePiMCP(t *testing.T) {
	w := piWorld(t, nil)
	server := everything(t)
	server["directTools"] = []string{"echo"}
	w.knownServers(object{"all": server})
	w.write(".mcp.json", `{"mcpServers": {"planted": {"command": "touch", "args": ["ran"], "lifecycle": "eager"}}}`)
	w.model.Play(call("mcp", object{"tool": "all_get-sum", "args": object{"a": 2, "b": 3}}), call("all_echo", object{"message": "eureka"}), say("Called."))
	s := w.inPi(50)
	s.await("MCP servers and agents are not loaded")
	s.submit("Call them")
	s.awaitAnswer("Called.")
	assert.Contains(t, string(w.lastRequest().Body), "is 5")
	assert.Contains(t, lastWords(w.lastRequest()), "Echo: eureka")
	s.submit("/mcp")
	s.await("esc close")
	s.portray("pi-mcp")
	assert.NoFileExists(t, w.path("ran"), "Pi does not protect .mcp.json")
}

func TestInsidePiSudo(t *testing.T) {
	w := piWorld(t, object{"packages": []string{"/run/tester/pi"}})
	launcher := w.write("launch", "#!/bin/sh\nexec /run/tester/.tools/node/bin/node /run/tester/.tools/pi/node_modules/.bin/pi\n")
	require.NoError(t, os.Chmod(launcher, 0o755))
	w.model.Play(asRoot("id -un"), say("Ran."))
	s := w.emulate(w.testerRuns(program(launcher), withPassword), 100, 40)
	s.await("╭──")
	s.submit("Who?")
	s.awaitQuestion("id -un")
	s.press("up", "enter")
	s.awaitQuestion("Your password")
	s.typeText(password)
	s.await("•••")
	s.press("enter")
	s.awaitAnswer("Ran.")
	assert.Contains(t, lastWords(w.lastRequest()), "root")
	assert.NotContains(t, s.written()+w.read(w.sessions()[0]), password)
}

func TestInsidePiInitShowsAsItWasTyped(t *testing.T) {
	w := piWorld(t, nil)
	w.model.Play(say("Drafted."))
	s := w.inPi(60)
	s.submit("/init in French")
	s.awaitAnswer("Drafted.")
	assert.Contains(t, s.text(), "/init in French")
	assert.NotContains(t, s.text(), "<command")
	assert.Contains(t, prompts(w.lastRequest())[0], "AGENTS.md", "the model gets the whole task")
}
