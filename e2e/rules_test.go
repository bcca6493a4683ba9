//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const denied = "not run: it is denied by the rule"

func (w *world) rulesFile() string {
	return filepath.Join(w.agentDir, "archimedes", "permissions.json")
}

// unattended has the model make one call with nobody there to ask, and returns what it was told.
func (w *world) unattended(step scripted.Step, args ...string) string {
	w.model.Play(step)
	got := w.run(append(args, "-p", "Go")...)
	require.Zero(w.t, got.code, got.stderr)
	return w.lastResult()
}

func TestAlwaysAllowSparesTheNextSessionItsQuestion(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git init -q --bare ../remote; git remote add origin ../remote; git branch second")
	w.write(w.rulesFile(), "\ufeff{\r\n  // mine\r\n  \"later\": 1,\r\n  \"Deny\": [\"make *\"]\r\n}\r\n")
	c := w.rpc(archimedes)
	w.model.Play(running("git push -u origin main"))
	c.do("prompt", "message", "Push")
	c.reply("select", "value", "Always allow")
	assert.Equal(t, "git push -u *", c.reply("editor", "value", "git push *")["prefill"])
	c.until("agent_settled")
	c.quit()
	for _, kept := range []string{"// mine\r\n", `"later": 1`, `"version": 1`, `"unsandboxed": [`, `"git push *"`, w.project} {
		assert.Contains(t, w.read(w.rulesFile()), kept)
	}
	assert.NoDirExists(t, w.path(".pi"))

	assert.NotContains(t, w.unattended(running("git push -u origin second")), "not run")
	assert.Contains(t, w.read(".git/config"), `[branch "second"]`)
	assert.Contains(t, w.unattended(running("make")), denied)

	w.project = filepath.Dir(w.write("../other/a", ""))
	assert.Contains(t, w.unattended(running("git push -u origin main")), "nobody is there to approve it")
}

func TestDenyWinsInEveryModeAndForSubagents(t *testing.T) {
	w := newWorld(t)
	w.write("vault/a", "hush")
	w.writeJSON(w.rulesFile(), object{"allow": []string{"touch *"}, "deny": []string{"touch *", "< vault/*"}})
	for _, mode := range []string{"ask", "edits", "full", "plan"} {
		assert.Contains(t, w.unattended(running("sh -c 'env touch -m made'"), "--permission", mode), denied, mode)
		assert.Contains(t, w.unattended(readStep("vault/a"), "--permission", mode), denied, mode)
	}
	found := w.unattended(call("grep", object{"pattern": "hush"}), "--permission", "full", "--tools", "grep")
	assert.Equal(t, "[Lines of vault/a are left out: reading them is up to the user.]", found)

	w.cast(cast{"Go": {delegating("child")}, "child": {running("touch made")}})
	w.succeed("--permission", "full", "-p", "Go")
	var bodies strings.Builder
	for _, request := range w.model.Requests()[len(w.model.Requests())-3:] {
		bodies.Write(request.Body)
	}
	assert.Contains(t, bodies.String(), denied)
	assert.NoFileExists(t, w.path("made"))
}

func TestPathRulesBindTheSandbox(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write("../vault/a", "hush")
		w.write("vault/a", "hush")
		w.write("kept/a", "old")
		note := w.write("../notes/a", "old")
		w.writeJSON(w.rulesFile(), object{"allow": []string{"> ~/notes/*", "> a"}, "deny": []string{"< ~/vault", "< vault", "> kept/*"}})
		told := w.results(launcher, nil,
			w.inFile("sh", "cat ~/vault/a"), w.inFile("sh", "cat vault/a"), w.inFile("sh", "echo new >kept/a"),
			w.inFile("sh", "echo new >~/notes/a"), "sed -i s/a/b/ a")
		if !strings.HasSuffix(t.Name(), "landlock_only") { // which hides nothing where it lets commands write
			assert.NotContains(t, told[0]+told[1], "hush")
		}
		assert.Equal(t, "old", w.read("kept/a"))
		assert.Equal(t, "new\n", w.read(note))
		assert.Equal(t, "b\n", w.read("a"), "a file that is allowed can still be replaced")
	})
}

func TestAProjectsRulesOnlyTighten(t *testing.T) {
	w := newWorld(t)
	w.write("build/x", "old")
	w.writeJSON(w.rulesFile(), object{"allow": []string{"make *"}})
	w.writeJSON(".pi/permissions.json", object{"allow": []string{"rm *"}, "ask": []string{"make *"}})
	w.model.Play(running("rm -r build"))
	assert.Contains(t, w.run("--no-approve", "-p", "Go").stderr, `"allow" is ignored`)
	assert.FileExists(t, w.path("build/x"))
	assert.Contains(t, w.unattended(running("make deploy"), "--no-approve"),
		"matches the rule “make *” (from .pi/permissions.json)")
}

func TestBrokenRulesAreReportedAndFailClosed(t *testing.T) {
	w := newWorld(t)
	const broken = "{\n  \"deny\": [\"touch *\" \"make *\"]\n}"
	w.write(w.rulesFile(), broken)
	assert.Contains(t, w.unattended(running("touch made"), "--permission", "full"), "permissions.json: line 2, column 22")
	assert.NoFileExists(t, w.path("made"))

	c := w.rpc(archimedes)
	w.model.Play(running("rm -r build"))
	c.do("prompt", "message", "Clean")
	assert.Equal(t, []any{"Allow once", "Refuse"}, c.reply("select", "cancelled", true)["options"])
	c.until("agent_settled")
	c.send("plugin_action", "plugin", "permission", "action", "remove",
		"data", object{"list": "deny", "text": "touch *", "source": "everywhere"})
	assert.Contains(t, c.until("response")["error"], "line 2")
	assert.Equal(t, broken, w.read(w.rulesFile()))

	w.write(w.rulesFile(), `{"deny": ["touch *"]}`)
	assert.Contains(t, c.told(running("touch made")), denied)
	w.write(w.rulesFile(), "{")
	assert.Contains(t, c.told(running("touch made")), denied, "what was last read still denies")
}

func TestARuleDeniesAnMCPToolByEitherRoute(t *testing.T) {
	w := newWorld(t)
	server := object{"command": installed(t, everythingPath), "args": []string{"stdio"}, "directTools": true}
	w.mcpServers(object{"demo": server})
	w.writeJSON(w.rulesFile(), object{"deny": []string{"tool demo/echo"}})
	message := object{"message": "hi"}
	for _, when := range []string{"before its tools are known", "after"} {
		for _, args := range []object{{"tool": "demo_echo"}, {"tool": "echo", "server": "demo"}, {"tool": "mcp__demo__echo"}} {
			args["args"] = message
			assert.Contains(t, w.unattended(call("mcp", args)), denied, when)
		}
		w.succeed("mcp", "list")
	}
	assert.Contains(t, w.unattended(call("demo_echo", message)), denied)
	assert.Contains(t, w.unattended(call("mcp", object{"tool": "demo_get-sum", "args": object{"a": 1, "b": 2}})), "is 3")
}

func TestReadingSecretsAsks(t *testing.T) {
	w := newWorld(t)
	w.write(".env", "WORD=hush\n")
	w.write(".env.example", "WORD=yours\n")
	search := func(path string) scripted.Step { return call("grep", object{"pattern": "WORD", "path": path}) }
	tools := []string{"--tools", "read,bash,grep"}
	for _, step := range []scripted.Step{readStep(".env"), search(".env"), running("head .env"), running("grep -r WORD")} {
		assert.Contains(t, w.unattended(step, tools...), "shows .env, which may hold secrets")
	}
	assert.Equal(t, ".env.example:1: WORD=yours\n\n[Lines of .env are left out: reading them is up to the user.]",
		w.unattended(search("."), tools...))
	assert.Contains(t, w.unattended(running(`source .env; echo ${#WORD}`)), "4")
	assert.Contains(t, w.unattended(readStep(".env"), "--permission", "full"), "hush")

	w.write("../.ssh/id_ed25519", "a made-up key")
	c := w.rpc(archimedes, tools...)
	w.model.Play(readStep(".env"), search("."))
	c.do("prompt", "message", "Look")
	c.reply("select", "value", "Allow for this session")
	assert.Equal(t, "< .env", c.reply("editor", "value", "< .env")["prefill"])
	c.until("agent_settled")
	assert.Contains(t, w.lastResult(), "hush")

	w.model.Play(running("cat ~/.ssh/id_ed25519"))
	c.do("prompt", "message", "And the key")
	assert.Contains(t, c.reply("select", "value", "Allow once")["title"], "It will run outside the sandbox.")
	c.until("agent_settled")
	assert.Equal(t, "a made-up key", w.lastResult())
}

func TestPlanModeLeavesThePrefixAlone(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes)
	prefix := func() string {
		var body struct{ Tools json.RawMessage }
		require.NoError(t, json.Unmarshal(w.lastRequest().Body, &body))
		return w.lastRequest().System + string(body.Tools)
	}
	assert.Contains(t, c.told(call("offer_plan", object{"plan": "Early."})), "plan mode is off")
	usual := prefix()
	assert.Contains(t, usual, "offer_plan")
	for _, reminder := range []string{"Any command may run", "Plan mode is over"} {
		c.do("prompt", "message", "/plan")
		c.prompt("Go on")
		assert.Equal(t, usual, prefix())
		assert.Contains(t, string(w.lastRequest().Body), reminder)
	}
}

func TestAPlanIsEditedAndStartedFresh(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("offer_plan", object{"plan": "Cache it."}), say("OK"), writing("cache.go"))
	s := w.terminal(100, 24, "--permission", "plan", "Speed the parser up")
	s.awaitQuestion("Go ahead with this plan?")
	s.press("down", "down", "enter")
	s.awaitQuestion("› Cache it.")
	s.typeText(" Then measure.")
	s.await("Then measure.")
	s.snapshot("plan-edit")
	s.press("enter")
	s.awaitQuestion("Go ahead with this plan?")
	s.press("down", "down", "down", "enter")
	s.awaitReply("done")
	s.snapshot("plan-fresh")
	assert.Equal(t, "new", w.read("cache.go"))
	assert.Contains(t, string(w.model.Requests()[1].Body), `This replaces yours:\n\nCache it. Then measure.`)
	assert.Equal(t, "Carry out this plan:\n\nCache it. Then measure.", w.lastRequest().Messages[0].Text)
	assert.NotContains(t, string(w.lastRequest().Body), "Speed the parser up")
	s.submit("/tree")
	s.await("Tree", "Speed the parser up")
}

func TestEditsModeShowsEachDiff(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("a.go", "package a\n\nconst size = 1\n")
	edit := func(old string) scripted.Step {
		return call("edit", object{"path": "a.go", "edits": []object{{"oldText": old, "newText": "size = 2"}}})
	}
	w.model.Play(edit("not there"), edit("size = 1"), writing("b.txt"), running("ls; echo x >c.txt"), running("ls"))
	s := w.terminal(100, 24, "--permission", "edits", "Grow it")
	s.awaitQuestion("This edit changes a.go.")
	s.await("-3 const size = 1", "+3 const size = 2")
	s.snapshot("edits-diff")
	assert.Contains(t, w.read("a.go"), "size = 1")
	s.press("enter")
	s.awaitQuestion("+1 new")
	s.press("escape")
	s.awaitQuestion("This command changes c.txt.")
	s.press("enter")
	s.awaitReply("done")
	assert.Contains(t, w.read("a.go"), "size = 2")
	assert.NoFileExists(t, w.path("b.txt"))
	assert.FileExists(t, w.path("c.txt"))

	w.write("../mine", "old")
	assert.Contains(t, w.unattended(running(w.inFile("sh", "echo x >~/mine")), "--permission", "edits"), inSandbox)
}

func TestRulesAreListedRemovedAndExplained(t *testing.T) {
	w := quietWorld(t, nil)
	w.write(w.rulesFile(), `{"allow": ["rm -rf build/*"], "deny": ["git push *" /* for now */, "make *"]}`)
	w.writeJSON(".pi/permissions.json", object{"ask": []string{"tool github/*"}})
	w.model.Play(running("rm -rf build"), running("git push"), running("rm -rf dist"), running("true"))
	s := w.terminal(100, 24, "--no-approve", "Clean up")
	s.awaitQuestion("This command deletes whole directories.")
	s.press("down", "enter")
	s.awaitReply("done")
	s.submit("/permission why")
	s.await("Allowed by the rule “rm -rf build/*” (saved for all projects). It ran in the sandbox.",
		"Denied by the rule “git push *”", "Asked because it deletes whole directories. Your answer: Allow for this session.")
	s.snapshot("permission-why")

	s.submit("/permission rules")
	s.awaitQuestion("Pick the rules to remove.")
	s.press("down", "down", "enter")
	s.awaitGone("Pick the rules to remove.")
	s.submit("/permission rules") // Enter alone has removed nothing
	s.awaitQuestion("Pick the rules to remove.")
	s.press("space", "down", "down", "space")
	s.snapshot("permission-rules")
	s.press("enter")
	s.await("Removed allow: rm -rf dist/*", "Removed deny: git push *")
	assert.NotContains(t, w.read(w.rulesFile()), "git push")
	assert.Contains(t, w.read(w.rulesFile()), `"make *"`)
	w.model.Play(running("rm -rf dist"))
	s.submit("Again")
	s.awaitQuestion("This command deletes whole directories.")
}

func TestInsidePiRulesHoldAndNoFreshStartIsOffered(t *testing.T) {
	w := piWorld(t, nil)
	w.write(".env", "WORD=hush\n")
	w.writeJSON(w.rulesFile(), object{"deny": []string{"< .env"}})
	c := w.rpc(pi, "--permission", "plan")
	assert.Contains(t, c.told(readStep(".env")), denied)
	assert.Contains(t, string(w.lastRequest().Body), "Any command may run")
	w.model.Play(call("offer_plan", object{"plan": "Cache it."}))
	c.do("prompt", "message", "Plan")
	options := c.reply("select", "cancelled", true)["options"]
	assert.Contains(t, options, "Edit the plan: Change its text yourself")
	assert.Len(t, options, 3)
}

func TestAnInstructionFileCannotImportWhatARuleDenies(t *testing.T) {
	w := newWorld(t)
	w.writeJSON(w.rulesFile(), object{"deny": []string{"< private/*"}})
	w.write("private/a.md", "HUSH")
	w.write("open.md", "SHOWN")
	w.write("AGENTS.md", "@private/a.md @open.md")
	w.write("private/b.md", "HUSH")
	w.write("src/AGENTS.md", "NEARER @../private/b.md")
	w.model.Play(readStep(w.write("src/a", "a")))
	w.succeed("-p", "go")
	sent := fmt.Sprint(w.lastRequest().System, w.lastRequest().Messages)
	assert.Contains(t, sent, "SHOWN")
	assert.Contains(t, sent, "NEARER")
	assert.NotContains(t, sent, "HUSH")
}
