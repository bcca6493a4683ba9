//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func (w *world) awaitFile(path string) {
	require.Eventually(w.t, func() bool { _, err := os.Stat(w.path(path)); return err == nil }, patience, restTime)
}

func TestCommandsThatArePipedInWaitForTheExtensions(t *testing.T) {
	w := extensionWorld(t)
	w.extension("slow", `
		pi.on("session_before_switch", () => ({ cancel: true }));
		command("echo", async (args, ctx) => {
			await new Promise((resolve) => setTimeout(resolve, 100));
			ctx.ui.notify(encodeURIComponent(args));
		});`)
	got := w.pipe(archimedes, `{"type":"new_session"}
		{"type":"get_commands"}
		{"type":"prompt","message":"/echo a\u2028b"}`, "--mode", "rpc")
	var records []object
	for line := range strings.Lines(got.stdout) {
		var record object
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		records = append(records, record)
	}
	responses := ofType(records, "response")
	assert.Equal(t, true, at(responses, "0.data.cancelled"), "a guard is not passed by while it loads")
	assert.Contains(t, each(at(responses, "1.data.commands"), "name"), "echo")
	assert.Equal(t, "handled", at(responses, "2.data.disposition"))
	assert.Contains(t, got.stdout, "a%E2%80%A8b")
}

func TestAToolThatIgnoresTheStopCostsTheExtensionsNothingElse(t *testing.T) {
	slow(t)
	w := extensionWorld(t)
	w.extension("deaf", `
		const touch = (name) => require("node:fs").writeFileSync(name, "");
		pi.on("session_shutdown", () => touch("farewell"));
		pi.on("user_bash", () => new Promise(() => touch("asked")));
		tool("hang", () => new Promise(() => touch("hanging")));`)
	c := w.rpc(archimedes)
	command := c.send("bash", "command", "true")
	w.awaitFile("asked")
	c.send("abort_bash")
	assert.Equal(t, true, at(c.response(command), "data.cancelled"))

	w.model.Play(call("hang", object{}))
	c.do("prompt", "message", "Hang")
	w.awaitFile("hanging")
	c.send("abort")
	c.until("agent_settled")
	c.quit()
	assert.FileExists(t, w.path("farewell"))
}

func TestAgentsWhoseCallsHaveOneIDEachRunTheirOwnNestedCalls(t *testing.T) {
	slow(t)
	w := extensionWorld(t)
	w.write("a.txt", "")
	w.git("init", "--quiet")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message", "Start")
	w.extension("nested", `
		const both = Promise.withResolvers();
		let arrived = 0;
		tool("where", async (_id, _args, _signal, _update, ctx) => {
			if (++arrived === 2) both.resolve();
			await both.promise;
			const { result } = await ctx.executeTool("bash", { command: "pwd" });
			return text(result.content[0].text.trim() === ctx.cwd ? "at home" : result.content[0].text);
		});`)
	where := call("where", object{})
	where.Calls[0].ID = "call_0"
	w.cast(cast{
		"Go":  {call("subagent", object{"isolation": "worktree", "tasks": []object{{"task": "one"}, {"task": "two"}}})},
		"one": {where}, "two": {where},
	})
	w.rpc(archimedes).prompt("Go")
	for _, task := range []string{"one", "two"} {
		assert.Equal(t, "at home", w.awaitRequests(task, 2).Messages[2].Text)
	}
}

func TestTheTerminalKeepsItsOrderAndItsWordWhileExtensionsTakeTheirTime(t *testing.T) {
	w := extensionWorld(t)
	w.extension("fussy", `
		const { Text } = require("@earendil-works/pi-tui");
		const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
		globalThis.switches ??= 0;
		pi.registerMessageRenderer("memo", ({ content }) => new Text("DRAWN " + content, 0, 0));
		pi.on("session_start", (_event, { ui }) => {
			ui.onTerminalInput((data) => void (data === "1" && pause(200)));
			ui.setStatus("fussy", "listening");
		});
		pi.on("session_before_fork", (_event, { ui }) => (ui.notify("not now"), { cancel: true }));
		pi.on("session_before_switch", () => switches++ ? undefined : new Promise(() => {}));
		command("memo", (content) => pi.sendMessage({ customType: "memo", content, display: true }));
		command("again", (_args, ctx) => {
			const file = ctx.sessionManager.getSessionFile();
			return ctx.newSession({ withSession: (next) => next.switchSession(file) });
		});`)
	s := w.terminal(80, 30, "--tui-mode", "regular")
	s.await("listening")
	s.submit("/memo milk")
	s.await("DRAWN milk")

	w.model.Play(say("Noted."))
	s.typeText("1st line\r2nd line") // a paste, in a terminal that does not mark those
	s.await("1st line", "2nd line")
	s.press("end", "enter") // an Enter that came at once would be part of the paste
	s.await("Noted.")
	assert.Contains(t, prompts(w.lastRequest())[len(prompts(w.lastRequest()))-1], "1st line\n2nd line")

	s.submit("/clone")
	s.await("not now")
	s.submit("/new")
	s.await("Waiting for the plugins")
	s.press("escape")
	s.awaitGone("Waiting for the plugins")
	assert.NotContains(t, s.text(), "This is a copy")

	s.submit("/again")
	s.until("the session is printed again, as the extension draws it", func() bool {
		_, resumed, _ := strings.Cut(s.scrollback()+s.text(), "Another session")
		return strings.Contains(resumed, "DRAWN milk")
	})
}

func TestAnEditorIsShownAnExtensionsStatusAndWidget(t *testing.T) {
	w := extensionWorld(t)
	w.extension("board", `command("show", (step, { ui }) => {
		ui.setStatus("job", "starting");
		ui.setStatus("job", "at " + step);
		ui.setWidget("list", ["- milk", "- eggs"]);
	});`)
	e := w.acpEditor(object{})
	id := at(e.open("session/new", ""), "result.sessionId")
	for _, text := range []string{"/show one", "/show two"} {
		e.request("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": text}}})
	}
	var shown []string
	for _, message := range e.seen {
		if update := at(message, "params.update"); at(update, "toolCallId") != nil {
			lines, _ := at(update, "content.0.content.text").(string)
			shown = append(shown, at(update, "sessionUpdate").(string)+" "+at(update, "title").(string)+lines)
		}
	}
	assert.Equal(t, []string{
		"tool_call starting", "tool_call_update at one", "tool_call list```\n- milk\n- eggs\n```",
		"tool_call starting", "tool_call_update at two",
	}, shown)
}

func TestPisPackagesAreInstalledOnceAndAFailedInstallationLeavesNothing(t *testing.T) {
	slow(t)
	w := quietWorld(t, nil)
	w.extension("mine", `tool("mine", async () => text("it ran"));`)
	npm := w.write(filepath.Join(w.home, "bin", "npm"), `#!/bin/sh
echo "$*" >>"$HOME/npm.log"
[ -e "$HOME/online" ] || { mkdir "$3/node_modules"; echo "no network" >&2; exit 1; }
ln -s "`+installed(t, "../.tools/pi/node_modules")+`" "$3/node_modules"
`)
	require.NoError(t, os.Chmod(npm, 0o755))
	path := []string{filepath.Dir(npm), installed(t, "../.tools/node/bin"), "/usr/bin", "/bin"}
	w.env = environ.Env(w.env).With("PATH", strings.Join(path, ":")).With("PI_OFFLINE", "")
	use := func() (stderr, result string) {
		w.model.Play(call("mine", object{}), say("Done."))
		return w.run("-p", "Go").stderr, w.lastRequest().Messages[2].Text
	}
	stderr, _ := use()
	assert.Regexp(t, "not loaded: mine; .*npm failed.*no network", stderr)
	left, err := os.ReadDir(filepath.Join(w.agentDir, "archimedes", "extension-host"))
	require.NoError(t, err)
	assert.Empty(t, left)

	w.write(filepath.Join(w.home, "online"), "")
	stderr, result := use()
	assert.Contains(t, stderr, "installing the packages of Pi")
	assert.Equal(t, "it ran", result)
	stderr, result = use()
	assert.Equal(t, []string{"", "it ran"}, []string{stderr, result})
	assert.Equal(t, 2, strings.Count(w.read(filepath.Join(w.home, "npm.log")), "--ignore-scripts"))
}
