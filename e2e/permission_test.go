//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

const cachePlan = "## Cache the parsed files\n\n1. Add `cache.go`, keyed on the path and its **modification time**.\n" +
	"2. Use it in `parse.go`.\n3. Test a file that changes between two reads."

func running(command string) scripted.Step { return call("bash", object{"command": command}) }

func writing(path string) scripted.Step { return call("write", object{"path": path, "content": "new"}) }

// lastResult returns what the model was told of its latest call.
func (w *world) lastResult() (text string) {
	for _, message := range w.lastRequest().Messages {
		if message.Role == "tool" {
			text = message.Text
		}
	}
	return text
}

// reply answers the next dialog of a method, and returns it.
func (c *client) reply(method string, members ...any) object {
	c.t.Helper()
	for {
		if request := c.until("extension_ui_request"); request["method"] == method {
			c.send("extension_ui_response", append([]any{"id", request["id"]}, members...)...)
			return request
		}
	}
}

func TestTheGateAsksInATerminal(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("build/a/x", "old")
	w.write("dist/x", "old")
	w.model.Play(running("echo cleaning && rm -rfv build/a > /dev/null"), running("rm -rfv build"), running("rm -rf dist; date > ../cleaned.txt"))
	s := w.terminal(100, 24, "Clean up")
	s.awaitQuestion("This command deletes whole directories.")
	s.snapshot("permission")
	s.press("down", "backspace", "backspace", "backspace")
	s.typeText("*")
	s.await("✎ rm -rfv build/*")
	s.snapshot("permission-scope")
	s.press("enter")

	s.awaitQuestion("outside the project")
	assert.NoDirExists(t, w.path("build"), "the grant covered the second command")
	s.press("down", "down", "down")
	s.typeText("dist is the release")
	s.await("✎ dist is the release")
	s.snapshot("permission-refuse")
	s.press("enter")
	s.awaitReply("done")
	assert.Equal(t, "not run: the user refused it, and says: dist is the release", w.lastResult())
	assert.FileExists(t, w.path("dist/x"))

	s.submit("/permission")
	s.awaitQuestion("rm -rfv build/*")
	s.snapshot("permission-modes")
	s.press("down", "down", "enter")
	s.await("has full access")
	s.submit("/permission sometimes")
	s.await(`not "sometimes"`)
	s.snapshot("permission-full")
}

func TestAPlanIsSentBackAndThenApproved(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(writing("cache.go"), running("# unsandboxed\nls && touch notes"), call("offer_plan", object{"plan": "Cache it."}),
		call("offer_plan", object{"plan": cachePlan}), writing("cache.go"))
	s := w.terminal(100, 32)
	s.send("\x1b\x10") // Ctrl+Alt+P, as a terminal without the kitty protocol sends it
	s.await("plan mode")
	s.submit("Speed the parser up")
	s.awaitQuestion("may change something")
	s.snapshot("plan-command")
	s.press("escape")
	s.await("Go ahead with this plan?", "esc dismiss")
	s.press("down")
	s.typeText("Say how")
	s.press("enter")
	s.await("modification time", "esc dismiss")
	assert.Contains(t, w.lastResult(), "The user says: Say how")
	assert.NoFileExists(t, w.path("cache.go"))
	assert.NoFileExists(t, w.path("notes"))
	s.snapshot("plan-offer")
	s.press("enter")
	s.awaitReply("done")
	s.snapshot("plan-approved")
	assert.Equal(t, "new", w.read("cache.go"))
	assert.Equal(t, w.model.Requests()[0].Tools, w.lastRequest().Tools)
}

func TestGrantsOutliveAReloadButNotTheSession(t *testing.T) {
	w := newWorld(t)
	outside := filepath.Join(w.home, "notes", "a.txt")
	c := w.rpc(archimedes, "-ne", "-e", "builtin:permission")
	w.model.Play(writing(outside))
	c.do("prompt", "message", "Take a note")
	question := c.reply("select", "value", "Allow for this session")
	assert.Equal(t, "This write changes a file outside the project.\n\n~/notes/a.txt", question["title"])
	assert.Equal(t, "> ~/notes/*", c.reply("editor", "value", "> ~/notes/*")["prefill"])
	c.until("agent_settled")

	c.do("reload")
	w.model.Play(running("echo again >> ../notes/a.txt"))
	c.prompt("Another")
	assert.Equal(t, "newagain\n", w.read(outside))

	c.do("new_session")
	w.model.Play(running("echo more >> ../notes/a.txt"))
	c.do("prompt", "message", "One more")
	c.reply("select", "cancelled", true)
	c.until("agent_settled")
	assert.Contains(t, w.lastResult(), "the question was dismissed")
	assert.Equal(t, "newagain\n", w.read(outside))
}

func TestPlanModeBeatsGrantsAndOutlivesTheProcess(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes, "-ne", "-e", "builtin:permission")
	w.model.Play(running("rm -rf build"))
	c.do("prompt", "message", "Clean")
	c.reply("select", "value", "Allow for this session")
	c.reply("editor", "value", "rm *")
	c.until("agent_settled")
	usual := w.lastRequest()

	w.write("build/x", "old")
	w.model.Play(running("# unsandboxed\nrm -rf build"))
	c.do("prompt", "message", "/permission FULL")
	c.send("prompt", "message", "/plan Clean again")
	assert.Equal(t, []any{"Allow once", "Refuse"}, c.reply("select", "cancelled", true)["options"])
	c.until("agent_settled")
	assert.FileExists(t, w.path("build/x"))
	assert.Equal(t, usual.System, w.lastRequest().System)
	assert.Equal(t, usual.Tools, w.lastRequest().Tools)
	c.quit()

	c = w.rpc(archimedes, "--continue", "-ne", "-e", "builtin:permission")
	c.send("hello")
	assert.Equal(t, object{"mode": "AskForApproval", "plan": true, "grants": []any{}}, c.until("plugin_state")["state"])
	w.model.Play(writing("a"))
	c.prompt("Go on")
	assert.NoFileExists(t, w.path("a"))
	c.do("prompt", "message", "/plan")
	c.prompt("Now do it")
	assert.Contains(t, string(w.lastRequest().Body), "Plan mode is over")
}

func TestAScriptIsToldHowToAllowWhatWasRefused(t *testing.T) {
	w := newWorld(t)
	w.write("build/x", "old")
	w.writeJSON(".pi/settings.json", object{"archimedes.permission": object{"mode": "FullAccess", "enabled": false}})
	w.model.Play(call("bash", object{"command": "rm -r build", "background": true}))
	got := w.run("--approve", "-p", "Clean")
	assert.Zero(t, got.code)
	assert.Contains(t, got.stderr, `refused "rm -r build"`)
	assert.Contains(t, got.stderr, "--permission full")
	assert.Contains(t, w.lastResult(), "--permission full")
	assert.FileExists(t, w.path("build/x"), "a project cannot loosen the gate")

	w.model.Play(running("rm -r build"))
	w.succeed("--no-approve", "--permission", "full", "-p", "Clean")
	assert.NoDirExists(t, w.path("build"))
	assert.Contains(t, w.run("--permission", "some", "-p", "Clean").stderr, "must be ask, edits, full or plan")
}

func TestTheUsersSettingsRuleTheGate(t *testing.T) {
	for name, test := range map[string]struct {
		settings object
		refusal  string
	}{
		"full access":      {object{"mode": "FullAccess"}, ""},
		"other patterns":   {object{"dangerousPatterns": []string{"deploy"}}, ""},
		"a match":          {object{"dangerousPatterns": []string{`(?<=rm -r )BUILD`}}, "matches your pattern"},
		"a broken pattern": {object{"dangerousPatterns": []string{"deploy("}}, "/deploy(/ in dangerousPatterns"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settings(object{"archimedes.permission": test.settings})
			w.write("build/x", "old")
			w.model.Play(running("rm -r build"))
			if test.refusal == "" {
				w.succeed("-p", "Clean")
				assert.NoDirExists(t, w.path("build"))
			} else {
				assert.Contains(t, w.run("-p", "Clean").stderr, test.refusal)
				assert.FileExists(t, w.path("build/x"))
			}
		})
	}
}

func TestAScriptGetsThePlanAsItsOutput(t *testing.T) {
	w := newWorld(t)
	for file, args := range map[string][]string{"a.go": {"--no-extensions", "--permission", "plan", "Speed it up"}, "b.go": {"/plan Speed it up"}} {
		w.model.Play(writing(file), say(cachePlan))
		assert.Equal(t, cachePlan+"\n", w.succeed(append(args, "-p")...))
		assert.NoFileExists(t, w.path(file))
		assert.NotContains(t, w.lastRequest().Tools, "offer_plan")
		assert.Contains(t, string(w.lastRequest().Body), "give it as your answer")

		w.model.Play(writing(file))
		w.succeed("--continue", "--permission", "ask", "-p", "Do it")
		assert.FileExists(t, w.path(file))
	}
}
