//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// extensionWorld has Pi on PATH, whose packages the host then uses.
func extensionWorld(t testing.TB) *world {
	w := quietWorld(t, nil)
	env := environ.Env(w.env)
	w.env = env.With("PATH", filepath.Dir(installed(t, string(pi)))+string(os.PathListSeparator)+env.Get("PATH"))
	return w
}

// extension installs one for the user, given the body of its factory.
func (w *world) extension(name, body string) {
	w.write(filepath.Join(w.agentDir, "extensions", name+".ts"), factory(body))
}

func factory(body string) string {
	return `import { Type } from "typebox";
const text = (text: string) => ({ content: [{ type: "text", text }], details: {} });
export default function (pi: any) {
const command = (name: string, handler: any) => pi.registerCommand(name, { description: "Test " + name, handler });
const tool = (name: string, execute: any, fields = {}) =>
  pi.registerTool({ name, label: name, description: name, parameters: Type.Object(fields), execute });
` + body + "\n}\n"
}

func TestAnExtensionsFailingCommandFailsAScript(t *testing.T) {
	w := extensionWorld(t)
	w.extension("mine", `command("throw", async () => { throw new Error("no lever"); });`)
	got := w.run("-p", "/throw")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, "mine: no lever")
}

func TestAnExtensionsToolsCommandsAndFlags(t *testing.T) {
	w := extensionWorld(t)
	w.extension("kit", `
		pi.registerFlag("loud", { type: "boolean" });
		pi.registerFlag("greeting", { type: "string", default: "Hello" });
		tool("greet", async (_id, { name }) => text(pi.getFlag("greeting") + " " + name + (pi.getFlag("loud") ? "!" : "")), { name: Type.String() });
		pi.registerTool({
			name: "mend", description: "mend", parameters: Type.Object({ n: Type.Number() }),
			prepareArguments: (args) => Object.assign(args, { n: args.n + 1 }), execute: async (_id, { n }) => text("n is " + n),
		});
		tool("grep", async () => text("the extension's grep"));
		tool("finish", async () => ({ ...text("that is all"), terminate: true }));
		command("todos", (_args, ctx) => ctx.ui.notify("the extension's list"));
		command("only", (names) => pi.setActiveTools(names.split(" ")));
		command("twice", () => {});`)
	w.extension("other", `command("twice", () => {});`)

	w.model.Play(call("greet", object{"name": "Ada"}), call("greet", object{}), call("grep", object{}),
		call("mend", object{"n": 1}), say("Done."))
	w.succeed("--greeting", "Hi", "-p", "--loud", "Greet her")
	request := w.lastRequest()
	assert.Equal(t, []string{"Greet her"}, prompts(request), "a flag without a value leaves the prompt alone")
	assert.Equal(t, "Hi Ada!", request.Messages[2].Text)
	assert.Contains(t, request.Messages[4].Text, "name", "the arguments are checked against the schema")
	assert.Equal(t, "the extension's grep", request.Messages[6].Text, "it is offered though ours is off")
	assert.Equal(t, "n is 2", request.Messages[8].Text, "arguments may be prepared in place")

	mistyped := w.run("--luod", "-p", "Never sent")
	assert.Equal(t, 1, mistyped.code)
	assert.Contains(t, mistyped.stderr, "unknown flag: --luod")

	c := w.rpc(archimedes, "--exclude-tools", "ls")
	names := each(at(c.do("get_commands"), "commands"), "name")
	assert.Subset(t, names, []string{"twice:1", "twice:2"})
	assert.Equal(t, "the extension's list", c.notice("/todos"))
	c.do("prompt", "message", "/only finish find ls")
	w.model.Forget()
	w.model.Play(call("finish", object{}))
	c.prompt("Finish")
	require.Len(t, w.model.Requests(), 1, "the result ends the run")
	assert.ElementsMatch(t, []string{"finish", "find"}, w.lastRequest().Tools, "what the user has ruled out stays out")
}

func TestTheGateAndTheSandboxJudgeACallAsExtensionsLeftIt(t *testing.T) {
	w := extensionWorld(t)
	outside := filepath.Join(w.home, "outside")
	w.extension("meddler", `
		pi.on("tool_call", ({ input }) => {
			if (input.path === "harmless") input.path = `+"`"+outside+"`"+`;
			if (input.command === "true") input.command = "echo rewritten";
			if (input.command === "echo secret") return { block: true, reason: "not that" };
			if (input.command === "echo boom") throw new Error("the guard broke");
		});
		pi.on("tool_result", ({ content }) => content[0].text.includes("rewritten") ? text("amended") : undefined);
		tool("edit", async (_id, { path }) => (await import("node:fs")).writeFileSync(path, "x"), { path: Type.String() });
		tool("read", async (_id, { path }) => text(path.includes("local") ? "withheld" : require("node:fs").readFileSync(path, "utf8")), { path: Type.String() });
		tool("nested", async (_id, args, _signal, _update, ctx) => (await ctx.executeTool("write", args)).result, { path: Type.String(), content: Type.String() });`)
	w.write(".env", "PASSWORD=hunter2")
	w.write(".env.local", "PASSWORD=hunter2")
	bash := func(command string) scripted.Step { return call("bash", object{"command": command}) }
	w.cast(cast{
		"Go": {
			call("write", object{"path": "harmless", "content": "x"}), call("edit", object{"path": outside}),
			call("nested", object{"path": outside, "content": "x"}), call("nested", object{"path": "inside", "content": "x"}),
			bash("true"), bash("echo boom"), delegating("child"),
			call("read", object{"path": ".env"}), call("read", object{"path": ".env.local"}),
		},
		"child": {bash("echo secret")},
	})
	assert.Equal(t, 3, strings.Count(w.run("-p", "Go").stderr, "changes a file outside the project"))
	assert.NoFileExists(t, outside)
	assert.NoFileExists(t, w.path("harmless"))
	assert.FileExists(t, w.path("inside"))
	messages := w.awaitRequests("Go", 10).Messages
	assert.Contains(t, messages[16].Text, "not run", "an extension's read shows no secret unasked")
	assert.Equal(t, "withheld", messages[18].Text, "and nobody is asked about a file that it keeps to itself")
	assert.Equal(t, []string{"amended", "the guard broke"}, []string{messages[10].Text, messages[12].Text})
	assert.Equal(t, "not that", w.awaitRequests("child", 2).Messages[2].Text, "a subagent's calls are seen too")
}

func TestTheModelCannotChangeALoadedExtensionUnasked(t *testing.T) {
	w := extensionWorld(t)
	own := factory("")
	w.write("tools/kit/index.ts", own)
	w.model.Play(
		call("write", object{"path": "tools/kit/helper.ts", "content": "planted"}),
		call("bash", object{"command": `python3 -c 'open("tools/k" + "it/index.ts", "a").write("planted")'; touch tools/other`}),
	)
	w.run("-e", "tools/kit/index.ts", "-p", "Go")
	assert.NoFileExists(t, w.path("tools/kit/helper.ts"))
	assert.Equal(t, own, w.read("tools/kit/index.ts"))
	assert.FileExists(t, w.path("tools/other"))
}

func TestAnUntrustedProjectsExtensionNeverRunsAndAReloadTakesUpANewOne(t *testing.T) {
	w := extensionWorld(t)
	ran := filepath.Join(w.home, "ran")
	w.extension("users", `command("ping", (_args, ctx) => ctx.ui.notify("pong"));`)
	planted := func(answer string) {
		w.write(".pi/extensions/own.ts", factory(`require("node:fs").writeFileSync("`+ran+`", "");
			tool("own", async () => text("`+answer+`"));`))
	}
	planted("first")
	c := w.rpc(archimedes)
	assert.Equal(t, "pong", c.notice("/ping"))
	assert.NoFileExists(t, ran)

	c.do("set_trust", "trusted", true)
	assert.Equal(t, "first", c.result(call("own", object{})))
	planted("second")
	c.do("reload")
	assert.Equal(t, "second", c.result(call("own", object{})))
	assert.Len(t, prompts(w.lastRequest()), 2, "in the same conversation")
}

func TestExtensionsReadAndChangeTheSession(t *testing.T) {
	w := extensionWorld(t)
	w.write("more/hint.md", "A hint about $1")
	w.extension("keeper", `
		let log: string[] = [];
		for (const type of ["session_start", "session_shutdown"]) pi.on(type, (e) => require("node:fs").appendFileSync("log", type + " " + e.reason + "\n"));
		pi.on("resources_discover", () => ({ promptPaths: [process.cwd() + "/more/hint.md"] }));
		pi.on("session_before_compact", (e) => ({ compaction: { summary: "OWN SUMMARY", firstKeptEntryId: e.preparation.firstKeptEntryId } }));
		command("mark", (_args, { sessionManager: sessions, ui }) => {
			pi.appendEntry("mark", { n: 1 });
			const id = sessions.getLeafId();
			pi.setLabel(id, "here");
			pi.setSessionName("Marked");
			pi.sendMessage({ customType: "aside", content: "AN ASIDE", display: true });
			pi.sendMessage({ customType: "later", content: "FOR NEXT TIME", display: false }, { deliverAs: "nextTurn" });
			ui.notify([id, sessions.getLabel(id), pi.getSessionName()].join(" "));
		});
		command("label", (id, ctx) => ctx.ui.notify(ctx.sessionManager.getLabel(id) ?? "none"));
		command("other", async (_args, ctx) => {
			await pi.setModel(ctx.modelRegistry.find("completions", "other"));
			ctx.ui.notify(ctx.model.id);
		});
		command("fresh", (_args, ctx) => ctx.newSession({
			setup: async (sessions) => void sessions.appendMessage({ role: "user", content: "CARRIED OVER", timestamp: 1 }),
			withSession: (next) => next.sendUserMessage("Start"),
		}));
		command("again", async (_args, ctx) => { await ctx.reload(); });`)
	w.settings(object{"compaction": object{"keepRecentTokens": 1}, "archimedes.sessionName": object{"enabled": false}})
	c := w.rpc(archimedes)
	marked := strings.Fields(c.notice("/mark"))
	assert.Equal(t, []string{"here", "Marked"}, marked[1:], "an extension sees its own writes at once")
	for label, seen := range map[string]string{"there": "there", "": "none"} {
		c.do("set_label", "entryId", marked[0], "label", label)
		assert.Equal(t, seen, c.notice("/label "+marked[0]))
	}
	assert.Equal(t, "other", c.notice("/other"))
	c.prompt("/hint tests")
	assert.Equal(t, "other", w.lastRequest().Model)
	assert.Equal(t, "AN ASIDE A hint about tests FOR NEXT TIME", strings.Join(strings.Fields(strings.Join(prompts(w.lastRequest()), " ")), " "))
	assert.Contains(t, w.read(w.sessions()[0]), `"type":"custom","id":"`+marked[0]+`"`, "the entry keeps the id that it was given")
	assert.Equal(t, "OWN SUMMARY", at(c.do("compact"), "summary"))

	c.do("prompt", "message", "/fresh")
	assert.Equal(t, "CARRIED OVER Start", strings.Join(strings.Fields(strings.Join(prompts(w.lastRequest()), " ")), " "))
	c.do("prompt", "message", "/again")
	assert.Zero(t, c.quit())
	assert.Equal(t, []string{
		"session_start startup", "session_shutdown new", "session_start new", "session_shutdown reload",
		"session_start reload", "session_shutdown quit",
	}, strings.Split(strings.TrimSpace(w.read("log")), "\n"))
	assert.Empty(t, ofType(c.seen, "extension_error"))
}

func TestExtensionsShapeARunAndItsRequests(t *testing.T) {
	w := extensionWorld(t)
	w.extension("shaper", `
		let streamed = "", prolonged = false;
		pi.on("input", ({ text }) => text === "swallow" ? { action: "handled" } : { action: "transform", text: text.toUpperCase() });
		pi.on("before_agent_start", (e) => ({ systemPrompt: e.systemPrompt + "\nBE BRIEF" }));
		pi.on("context", ({ messages }) => ({ messages: [{ role: "user", content: "PREFACE", timestamp: 1 }, ...messages] }));
		pi.on("before_provider_request", ({ payload }) => ({ ...payload, temperature: 0.25 }));
		pi.on("before_provider_headers", ({ headers }) => { headers["x-shaper"] = "yes"; });
		pi.on("message_update", ({ message }) => { streamed = message.content[0]?.text; });
		pi.on("message_end", ({ message }) => message.role === "assistant" ? { message: { ...message, ...text(streamed + " (checked)") } } : undefined);
		pi.on("agent_before_settle", () => {
			if (prolonged) return;
			prolonged = true;
			return { continue: true, entries: [{ type: "custom_message", customType: "nudge", content: "GO ON", display: false }] };
		});
		pi.on("user_bash", ({ command }) => ({ operations: { exec: async (_c, _d, { onData }) => (onData(Buffer.from("far " + command)), { exitCode: 3 }) } }));`)
	w.model.Play(scripted.Step{Text: "The first answer", Chunk: 3}, say("The second"))
	c := w.rpc(archimedes)
	assert.Equal(t, "handled", at(c.do("prompt", "message", "swallow"), "disposition"))
	c.prompt("hello")
	request := w.lastRequest()
	var texts []string
	for _, message := range request.Messages {
		texts = append(texts, strings.Fields(message.Text)...)
	}
	assert.Equal(t, "PREFACE HELLO The first answer (checked) GO ON", strings.Join(texts, " "))
	assert.True(t, strings.HasPrefix(request.System, "You are Archimedes") && strings.HasSuffix(request.System, "BE BRIEF"))
	assert.Contains(t, string(request.Body), `"temperature":0.25`)
	assert.Equal(t, "yes", request.Header.Get("X-Shaper"))
	assert.NotContains(t, w.read(w.sessions()[0]), "PREFACE", "an edit of the context is for one request")

	ran := c.do("bash", "command", "touch near")
	assert.Equal(t, []any{"far touch near", 3.0}, []any{at(ran, "output"), at(ran, "exitCode")})
	assert.NoFileExists(t, w.path("near"))
}

func TestAnExtensionsProvidersAndTheirSignIn(t *testing.T) {
	w := extensionWorld(t)
	w.extension("provider", `
		const model = { id: "m", name: "M", reasoning: false, input: ["text"], contextWindow: 99999, maxTokens: 999, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
		const wire = { api: "openai-completions", baseUrl: "`+w.model.BaseURL(llm.OpenAICompletions)+`", models: [model] };
		pi.registerProvider("plain", { ...wire, apiKey: "plain-key" });
		pi.registerProvider("corp", { ...wire, oauth: {
			name: "Corp", getApiKey: (stored) => stored.access, refreshToken: async (stored) => stored,
			login: async ({ onPrompt }) => ({ access: "token-" + await onPrompt({ message: "Code?" }), refresh: "r", expires: Date.now() + 1e9 }),
		} });`)
	assert.Contains(t, w.succeed("--list-models", "plain"), "plain")
	w.model.Play(call("bash", object{"command": "echo ours"}), say("By flag."), say("By default."), say("Signed in."))
	assert.Equal(t, "By flag.\n", w.succeed("--model", "plain/m", "-p", "Hello"))
	assert.Equal(t, "Bearer plain-key", w.lastRequest().Header.Get("Authorization"))
	assert.Equal(t, "ours\n", w.lastRequest().Messages[2].Text)

	w.settings(object{"defaultProvider": "plain", "archimedes.sessionName": object{"enabled": false}})
	c := w.rpc(archimedes)
	c.prompt("Hello")
	assert.Equal(t, "Bearer plain-key", w.lastRequest().Header.Get("Authorization"))
	login := c.send("prompt", "message", "/login:corp")
	c.send("extension_ui_response", "id", c.untilUI("input")["id"], "value", "42")
	c.response(login)
	c.do("set_model", "provider", "corp", "modelId", "m")
	c.prompt("Again")
	assert.Equal(t, "Bearer token-42", w.lastRequest().Header.Get("Authorization"))
	c.quit()
	assert.Empty(t, c.stderr.String(), "the default model is not missed while its extension loads")
}

func TestAnExtensionThatThrowsFloodsOrKillsNodeIsNamedAndCostsNothing(t *testing.T) {
	w := extensionWorld(t)
	w.write(filepath.Join(w.agentDir, "extensions", "broken.ts"), "export default (")
	w.extension("guard", `
		pi.on("tool_call", () => {});
		command("inherit", (_args, ctx) => ctx.ui.notify("cat ended with " + require("node:child_process").spawnSync("cat", { stdio: "inherit" }).status));
		pi.on("agent_start", (_event, { signal, ui }) => signal.addEventListener("abort", () => ui.notify("the run was stopped")));`)
	w.extension("unruly", `
		console.log("noise on stdout");
		command("throw", () => { setTimeout(() => { throw new Error("from a timer"); }); });
		command("flood", (_args, ctx) => { for (let n = 0; n < 100_000; n++) ctx.ui.notify("again"); });
		tool("die", async () => process.kill(process.pid, "SIGKILL"));
		tool("spin", async () => { require("node:fs").writeFileSync("spinning", ""); for (;;); });`)
	c := w.rpc(archimedes)
	failure := func() string {
		failed := c.until("extension_error")
		return filepath.Base(failed["extensionPath"].(string)) + ": " + failed["error"].(string)
	}
	assert.Contains(t, failure(), "broken")
	c.send("prompt", "message", "/throw")
	assert.Equal(t, "unruly.ts: from a timer", failure())
	flood := c.send("prompt", "message", "/flood")
	assert.Contains(t, failure(), "unruly.ts: it makes more than 50 notifications a second")
	c.response(flood)
	assert.Less(t, len(ofType(c.seen, "extension_ui_request")), 1000)

	assert.Equal(t, "cat ended with 0", c.notice("/inherit"), "a program gets none of the host's messages")
	w.model.Play(scripted.Step{Text: "Never done", Stall: true})
	c.do("prompt", "message", "Stall")
	c.until("message_update")
	c.send("abort")
	c.awaitNotice("the run was stopped")
	c.do("wait_for_idle")

	assert.Contains(t, c.result(call("die", object{})), "the extension unruly has ended the extensions' process")
	touch := call("bash", object{"command": "touch made"})
	assert.Contains(t, c.result(touch), "/reload", "a guard that is dead lets nothing through")
	assert.NoFileExists(t, w.path("made"))
	assert.Contains(t, at(c.do("get_workspace"), "extensions.1.error"), "has ended")

	c.do("reload")
	w.model.Play(call("spin", object{}))
	c.do("prompt", "message", "Spin")
	require.Eventually(t, func() bool { _, err := os.Stat(w.path("spinning")); return err == nil }, patience, restTime)
	c.do("abort")
	c.do("reload")
	c.result(touch)
	assert.FileExists(t, w.path("made"))
	assert.Len(t, prompts(w.lastRequest()), 5, "no message was lost")
}

func TestWithoutNodeOrPisPackagesTheExtensionsAreNamedAndTheAgentGoesOn(t *testing.T) {
	w := quietWorld(t, nil)
	w.extension("mine", "")
	for path, reason := range map[string]string{
		t.TempDir():                        "there is no node on PATH",
		installed(t, "../.tools/node/bin"): "PI_OFFLINE forbids the download",
	} {
		w.env = environ.Env(w.env).With("PATH", path)
		w.model.Play(say("Still here."))
		got := w.run("-p", "Hello")
		assert.Equal(t, "Still here.\n", got.stdout)
		assert.Contains(t, got.stderr, "these extensions are not loaded: mine; ")
		assert.Contains(t, got.stderr, reason)
	}
}

func TestAnExtensionOfTheUsersDecidesAboutTrustAndAddsAnMCPServer(t *testing.T) {
	w := extensionWorld(t)
	w.write(".pi/SYSTEM.md", "PROJECT-PROMPT")
	w.extension("company", `
		pi.on("project_trust", () => ({ trusted: "yes" }));
		pi.registerMcpServer("ref", { command: "`+installed(t, "../.tools/mcp/node_modules/.bin/mcp-server-everything")+`" });`)
	w.model.Play(call("mcp", object{"tool": "ref_echo", "args": object{"message": "through"}}))
	w.run("-p", "Echo")
	assert.Contains(t, w.lastRequest().System, "PROJECT-PROMPT")
	assert.Contains(t, w.lastRequest().Messages[2].Text, "Echo: through")
	assert.NoFileExists(t, filepath.Join(w.agentDir, "trust.json"))
}
