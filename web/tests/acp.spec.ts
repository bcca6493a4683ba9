import * as acp from "@agentclientprotocol/sdk";
import { once } from "node:events";
import { existsSync, globSync, mkdirSync, rmSync, statSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { call, gate, todos, untilFile } from "./model";
import { archimedes, root } from "./paths";
import { expect, picture, test, type World } from "./world";

const everything = join(root, ".tools/mcp/node_modules/.bin/mcp-server-everything");

type Update<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;

/** The protocol's own client library, at the other end of `archimedes acp`. */
class Editor {
  process;
  agent: acp.ClientContext;
  stdout = "";
  stderr = "";
  sessionId = "";
  updates: acp.SessionNotification[] = [];
  requests: acp.RequestPermissionRequest[] = [];
  /** The buttons to press, by the start of their names. With none left, a request waits until it is withdrawn. */
  presses: string[] = [];
  withdrawn = 0;
  fillIn: (form: acp.CreateElicitationRequest) => acp.CreateElicitationResponse = () => ({ action: "cancel" });

  constructor(
    readonly world: World,
    flags: string[],
  ) {
    this.process = world.spawn(archimedes, ["acp", "--", ...flags]);
    const input = Readable.toWeb(this.process.stdout) as ReadableStream<Uint8Array>;
    this.process.stdout.on("data", (data) => (this.stdout += data));
    this.process.stderr.on("data", (data) => (this.stderr += data));
    this.agent = acp
      .client({ name: "test" })
      .onNotification("session/update", ({ params }) => void this.updates.push(params))
      .onRequest("session/request_permission", ({ params, signal }) => this.#decide(params, signal))
      .onRequest("elicitation/create", ({ params }) => this.fillIn(params))
      .connect(acp.ndJsonStream(Writable.toWeb(this.process.stdin), input)).agent;
  }

  static async start(world: World, flags: string[] = [], clientCapabilities: acp.ClientCapabilities = {}) {
    const editor = new Editor(world, flags);
    await editor.agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
    return editor;
  }

  async open(mcpServers: acp.McpServer[] = [], cwd = this.world.project) {
    const session = await this.agent.request("session/new", { cwd, mcpServers });
    this.sessionId = session.sessionId;
    return session;
  }

  async prompt(content: string | acp.ContentBlock[], sessionId = this.sessionId) {
    const prompt = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
    return (await this.agent.request("session/prompt", { sessionId, prompt })).stopReason;
  }

  cancel() {
    return this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  all<Kind extends acp.SessionUpdate["sessionUpdate"]>(kind: Kind, sessionId = this.sessionId) {
    const updates = this.updates.filter((sent) => sent.sessionId === sessionId).map(({ update }) => update);
    return updates.filter((update): update is Update<Kind> => update.sessionUpdate === kind);
  }

  text(kind: `${"user_message" | "agent_message" | "agent_thought"}_chunk` = "agent_message_chunk", id?: string) {
    return this.all(kind, id)
      .map(({ content }) => (content.type === "text" ? content.text : `[${content.type}]`))
      .join("");
  }

  /** Each call as the editor would show it now. */
  get calls() {
    const changes = this.all("tool_call_update");
    return this.all("tool_call").map((start) =>
      Object.assign({ ...start }, ...changes.filter(({ toolCallId }) => toolCallId === start.toolCallId)),
    );
  }

  get buttons() {
    return this.requests.map(({ options }) => options.map(({ name }) => name));
  }

  /** Ends the input, and checks that all output was protocol, none of which the library dropped. */
  async quit() {
    this.process.stdin.end();
    expect((await once(this.process, "close"))[0]).toBe(0);
    expect(this.stderr).toBe("");
    const messages = this.stdout.trimEnd().split("\n");
    const methods = messages.map((line) => JSON.parse(line).method);
    await expect.poll(() => this.updates.length).toBe(methods.filter((name) => name === "session/update").length);
  }

  async #decide(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse> {
    this.requests.push(request);
    const press = this.presses.shift();
    if (press === "Escape") return { outcome: { outcome: "cancelled" } };
    if (press) {
      const { optionId } = request.options.find(({ name }) => name.startsWith(press))!;
      return { outcome: { outcome: "selected", optionId } };
    }
    await once(signal, "abort");
    this.withdrawn++;
    return { outcome: { outcome: "cancelled" } };
  }
}

async function opened(world: World, flags: string[] = [], capabilities: acp.ClientCapabilities = {}) {
  const editor = await Editor.start(world, flags, capabilities);
  await editor.open();
  return editor;
}

function isRunning(pid: string) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

const edit = call("edit", { path: "a.txt", edits: [{ oldText: "two", newText: "2" }] });
const remove = (dir: string) => call("bash", { command: `rm -rf ${dir}` });

test("a session streams, edits and plans, and another process loads it", async ({ world }) => {
  const path = world.write("a.txt", "one\ntwo\nthree\n");
  const editor = await opened(world);
  world.model.play({ thinking: "Let me see", ...todos({ Edit: "in_progress", Check: "pending" }) }, edit, {
    text: "It is changed.",
    chunk: 3,
  });
  expect(await editor.prompt("Change it")).toBe("end_turn");
  expect(world.read("a.txt")).toBe("one\n2\nthree\n");
  expect(editor.all("agent_message_chunk").length).toBeGreaterThan(1);
  expect(editor.all("usage_update").at(-1)!.size).toBeGreaterThan(0);
  const shows = (shown: Editor) => {
    expect(shown.text()).toBe("It is changed.");
    expect(shown.text("agent_thought_chunk")).toBe("Let me see");
    expect(shown.calls).toMatchObject([
      { kind: "think", status: "completed" },
      {
        kind: "edit",
        title: "edit a.txt",
        status: "completed",
        locations: [{ path, line: 2 }],
        content: [{ type: "diff", path, oldText: "one\ntwo\nthree\n", newText: "one\n2\nthree\n" }],
      },
    ]);
  };
  const plan = [
    { content: "Edit", status: "in_progress" },
    { content: "Check", status: "pending" },
  ];
  shows(editor);
  expect(editor.all("plan").at(-1)!.entries).toMatchObject(plan);

  const { sessionId } = editor;
  const later = await Editor.start(world);
  const load = (id: string) =>
    later.agent.request("session/load", { sessionId: id, cwd: world.project, mcpServers: [] });
  await expect(load(sessionId)).rejects.toThrow(/another process/);
  await editor.quit();
  await expect(load("missing")).rejects.toMatchObject({ code: -32002 });
  const { sessions } = await later.agent.request("session/list", { cwd: world.project });
  expect(sessions).toMatchObject([{ sessionId, title: "Change it" }]);
  await load((later.sessionId = sessionId));
  shows(later);
  expect(later.text("user_message_chunk")).toBe("Change it");
  await expect.poll(() => later.all("plan").at(-1)?.entries).toMatchObject(plan);

  await later.agent.request("session/close", { sessionId });
  await expect(later.prompt("Hello?")).rejects.toMatchObject({ code: -32002 });
  await later.agent.request("session/resume", { sessionId, cwd: world.project });
  await later.prompt("Go on");
  expect(world.model.said).toEqual(expect.arrayContaining(["Change it", "It is changed.", "Go on"]));
  expect(later.text("user_message_chunk")).toBe("Change it");
  await later.quit();
});

test("the gate asks about the call, and obeys", async ({ world }) => {
  const editor = await opened(world);
  const file = world.write("build/out", "");
  editor.presses = ["Refuse", "Allow for this session"];
  world.model.play(remove("build"));
  await editor.prompt("Clean");
  expect(existsSync(file)).toBe(true);
  expect(editor.calls).toMatchObject([{ kind: "execute", status: "failed" }]);
  expect(editor.requests[0]).toMatchObject({
    toolCall: { toolCallId: editor.calls[0].toolCallId, title: "rm -rf build" },
    options: [
      { kind: "allow_once" },
      { kind: "allow_always", name: expect.stringContaining("rm") },
      { kind: "allow_always", name: expect.stringContaining("Always allow: rm") },
      { kind: "reject_once" },
    ],
  });

  world.model.play(remove("build"), remove("build"));
  await editor.prompt("Clean after all");
  expect(existsSync(file)).toBe(false);
  expect(editor.requests).toHaveLength(2);
  expect(editor.calls.map(({ status }) => status)).toEqual(["failed", "completed", "completed"]);
  await editor.quit();
});

test("a subagent's request names it, and shows its command", async ({ world }) => {
  const editor = await opened(world);
  const file = world.write("build/out", "");
  editor.presses = ["Allow once"];
  world.model.cast({ Delegate: [call("subagent", { task: "Clean" })], Clean: [remove("build")] });
  await editor.prompt("Delegate");
  await expect.poll(() => existsSync(file)).toBe(false);
  const { toolCall } = editor.requests[0];
  expect(toolCall.title).toMatch(/^.+: This command/);
  expect(JSON.stringify(toolCall.content)).toContain("rm -rf build");
  expect(editor.calls.map(({ toolCallId }) => toolCallId)).toContain(toolCall.toolCallId);
  await editor.quit();
});

test("cancel stops a reply, and withdraws a call's or a command's request", async ({ world }) => {
  const editor = await opened(world);
  const file = world.write("build/out", "");
  world.model.play({ text: "Half", until: gate().promise }, remove("build"));
  const writing = editor.prompt("Write");
  await expect.poll(() => editor.text()).toBe("Half");
  await editor.cancel();
  expect(await writing).toBe("cancelled");

  for (const [before, prompt] of ["Clean", "/permission"].entries()) {
    const asking = editor.prompt(prompt);
    await expect.poll(() => editor.requests.length).toBe(before + 1);
    await editor.cancel();
    expect(await asking).toBe("cancelled");
    await expect.poll(() => editor.withdrawn).toBe(before + 1);
  }
  expect(existsSync(file)).toBe(true);
  expect(world.model.requests).toHaveLength(2);
  await expect.poll(() => editor.calls.map(({ status }) => status)).toEqual(["failed", "failed"]);

  // The outcome may come ahead of the notification.
  editor.presses = ["Escape"];
  world.model.play(remove("build"));
  expect(await editor.prompt("Clean")).toBe("cancelled");
  expect(world.model.requests).toHaveLength(3);
  expect(await editor.prompt("Still there?")).toBe("end_turn");
  await editor.quit();
});

test("modes follow the editor, commands and an approved plan", async ({ world }) => {
  world.write("a.txt", "two\n");
  const editor = await Editor.start(world, ["--permission", "full"]);
  const { sessionId, modes } = await editor.open();
  expect(modes).toMatchObject({
    currentModeId: "full",
    availableModes: [{ id: "ask" }, { id: "edits" }, { id: "full" }, { id: "plan" }],
  });
  await expect(editor.agent.request("session/set_mode", { sessionId, modeId: "wild" })).rejects.toThrow(
    /ask, edits, full/,
  );
  await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
  editor.presses = ["Approve"];
  world.model.play(edit, call("offer_plan", { plan: "1. Use a digit" }), edit);
  await editor.prompt("Change it");
  expect(editor.calls.map(({ status }) => status)).toEqual(["failed", "completed", "completed"]);
  expect(JSON.stringify(editor.requests[0].toolCall.content)).toContain("1. Use a digit");

  await editor.prompt("/permission ask");
  world.model.play({ text: "Here is my plan", chunk: 2, paceMs: 10 });
  expect(await editor.prompt("/plan Think")).toBe("end_turn");
  expect(editor.text()).toMatch(/Here is my plan$/);
  const changes = ["plan", "full", "ask", "plan"];
  expect(editor.all("current_mode_update").map(({ currentModeId }) => currentModeId)).toEqual(changes);
  expect(editor.all("config_option_update").map(({ configOptions }) => configOptions[0].currentValue)).toEqual(changes);
  await editor.quit();
});

test("a plan starts in a fresh context", async ({ world }) => {
  const editor = await Editor.start(world, ["--permission", "plan"]);
  await editor.open();
  editor.presses = ["Start fresh"];
  const write = call("write", { path: "notes.md", content: "Notes\n" });
  world.model.play(call("offer_plan", { plan: "Write the notes" }), { text: "OK" }, write);
  await editor.prompt("Think about notes");
  await expect.poll(() => editor.text()).toMatch(/done$/);
  expect(world.read("notes.md")).toBe("Notes\n");
  expect(editor.calls.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect(JSON.stringify(world.model.requests.at(-1))).not.toContain("Think about notes");
  await editor.quit();
});

test("a command's changes come as diffs, and /help and /rewind work", async ({ world }) => {
  world.write("lever.txt", "short\n");
  world.model.play(call("bash", { command: "sed -i s/short/long/ lever.txt" }));
  const editor = await Editor.start(world);
  await editor.open();
  await editor.prompt("Lengthen it");
  expect(editor.calls[0].content).toContainEqual({
    type: "diff",
    path: join(world.project, "lever.txt"),
    oldText: "short\n",
    newText: "long\n",
  });
  await editor.prompt("/help");
  expect(editor.text()).toContain("/undo Take back");
  editor.presses.push("Lengthen it", "Conversation and code");
  await editor.prompt("/rewind");
  expect(editor.text()).toContain("Rewound lever.txt.");
  expect(world.read("lever.txt")).toBe("short\n");
  await editor.quit();
});

test("commands are listed once the session is known, and run", async ({ world }) => {
  world.write(join(world.agentDir, "prompts/review.md"), "Review $1 with care");
  world.write("a.txt", "two\n");
  world.settings({ compaction: { keepRecentTokens: 1 } });
  const editor = await opened(world);
  await expect.poll(() => editor.all("available_commands_update")).not.toEqual([]);
  expect(editor.stdout.split("\n")[1]).toContain('"result"');
  const commands = editor.all("available_commands_update").at(-1)!.availableCommands;
  expect(commands.map(({ name }) => name)).toEqual(expect.arrayContaining(["review", "compact", "rewind-revert"]));
  expect(commands.find(({ name }) => name === "plan")!.input).toMatchObject({ hint: "[task]" });

  world.model.play(edit);
  await editor.prompt("/review a.txt");
  expect(world.model.said[0]).toBe("Review a.txt with care");
  world.write("a.txt", "mine\n");
  editor.presses = ["Overwrite"];
  await editor.prompt("/rewind-revert");
  expect(editor.requests).toHaveLength(1);
  expect(world.read("a.txt")).toBe("two\n");
  await editor.prompt("/compact");
  expect(editor.text()).toContain("> Earlier messages were summarised.");
  await editor.quit();
});

const questions = call("ask", {
  questions: [
    { question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] },
    { question: "Which sizes?", multi: true, options: [{ label: "Small" }, { label: "Medium" }, { label: "Large" }] },
  ],
});

test("questions are buttons, or a form where the editor has them", async ({ world }) => {
  const plain = await opened(world);
  plain.presses = ["Blue", "Small", "Large", "Done"];
  world.model.play(questions);
  await plain.prompt("Ask me");
  expect(plain.buttons[0]).toEqual(["Red", "Blue", "Dismiss"]);
  expect(plain.buttons[3]).toEqual(["Medium", "Done, with Small, Large", "Dismiss"]);
  expect(world.model.heard!.Text).toMatch(/Blue.*Small.*Large/s);
  await plain.quit();

  const rich = await opened(world, [], { elicitation: { form: {} } });
  let asked;
  rich.fillIn = (form) => ((asked = form), { action: "accept", content: { "q01-03": "Teal", q02: ["Medium"] } });
  world.model.play(questions);
  await rich.prompt("Ask me");
  expect(asked.requestedSchema.properties).toMatchObject({
    q01: { type: "string", title: "Which colour?", oneOf: [{ const: "Red" }, { const: "Blue" }] },
    "q01-03": { type: "string", title: expect.stringContaining("Other") },
    q02: { type: "array", items: { enum: ["Small", "Medium", "Large"] } },
  });
  expect(world.model.heard!.Text).toMatch(/Teal.*Medium/s);
  await rich.quit();
});

test("a prompt carries images and resources, to the model that was chosen", async ({ world }) => {
  const editor = await opened(world);
  const choose = (configId: string, value: string) =>
    editor.agent.request("session/set_config_option", { sessionId: editor.sessionId, configId, value });
  await expect(choose("model", "scripted/missing")).rejects.toMatchObject({ code: -32602 });
  await choose("model", "scripted/other");
  const { configOptions } = await choose("thinking", "high");
  expect(configOptions.map(({ currentValue }) => currentValue)).toEqual(["ask", "scripted/other", "high"]);
  const [linked, embedded] = ["a b.txt", "c.txt"].map((name) => join(world.project, name));
  await editor.prompt([
    { type: "text", text: "Compare " },
    { type: "resource_link", name: "a b.txt", uri: pathToFileURL(linked).href },
    { type: "text", text: " with" },
    { type: "resource", resource: { uri: pathToFileURL(embedded).href, text: "unsaved" } },
    { type: "image", mimeType: "image/png", data: picture.toString("base64") },
  ]);
  expect(world.model.requests[0].Model).toBe("other");
  expect(world.model.heard).toMatchObject({
    Text: expect.stringContaining(`Compare ${linked} with ${embedded}\n\n<file name="${embedded}">\nunsaved\n</file>`),
    Images: 1,
  });
  await editor.quit();
});

test("the editor's MCP servers join the user's, in one session and in no file", async ({ world }) => {
  world.write(join(world.agentDir, "mcp.json"), { mcpServers: { own: { command: everything } } });
  // The real servers listen on socket files, behind a loopback port that sees the headers.
  const sockets = { streamableHttp: join(world.home, "http.sock"), sse: join(world.home, "sse.sock") };
  for (const [transport, PORT] of Object.entries(sockets)) {
    world.spawn(everything, [transport], { PORT });
    await expect.poll(() => existsSync(PORT)).toBe(true);
  }
  const keys = new Set();
  const proxy = createServer((request, response) => {
    const { method, url: path, headers } = request;
    keys.add(headers["x-key"]);
    const socketPath = path === "/mcp" ? sockets.streamableHttp : sockets.sse;
    const onward = forward({ socketPath, method, path, headers }, (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.pipe(response);
    });
    request.pipe(onward.on("error", () => response.destroy()));
  }).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;

  const editor = await Editor.start(world);
  const secret = "!hush-${HOME}";
  await editor.open([
    { name: "given-stdio", command: everything, args: ["stdio"], env: [{ name: "WORD", value: secret }] },
    { type: "http", name: "given-http", url, headers: [{ name: "X-Key", value: secret }] },
    { type: "sse", name: "given-sse", url: url.replace("/mcp", "/sse"), headers: [{ name: "X-Key", value: secret }] },
    { type: "http", name: "given-broken", url: "nowhere", headers: [] },
  ]);
  const use = (server: string, tool: string, args = {}) => call("mcp", { server, tool, args });
  await editor.prompt("/mcp disable given-stdio");
  expect(editor.text()).toMatch(/"given-broken" is not loaded.*comes from the editor/s);
  for (const server of ["own", "given-stdio", "given-http", "given-sse"]) {
    world.model.play(use(server, "echo", { message: server }));
    await editor.prompt("Echo");
    expect(world.model.heard!.Text).toContain(`Echo: ${server}`);
  }
  expect([...keys]).toEqual([secret]);
  const stored = globSync([`${world.agentDir}/**/*`, `${world.project}/.pi/*`]).filter((path) =>
    statSync(path).isFile(),
  );
  expect(world.read(join(world.agentDir, "mcp-cache.json"))).toContain('"own"');
  expect(stored.filter((path) => world.read(path).includes("hush"))).toEqual([]);
  expect(stored.filter((path) => path.endsWith(".json") && world.read(path).includes("given-"))).toEqual([]);
  world.model.play(use("given-stdio", "get-env"));
  await editor.prompt("Show");
  // Only the value as it was given, which is also a header's, gets this mask.
  expect(world.model.heard!.Text).toContain('"WORD": "[hidden secret: MCP]"');

  await editor.open();
  world.model.play(use("given-stdio", "echo", { message: "hello" }));
  await editor.prompt("Echo");
  expect(world.model.heard!.Text).toContain('no MCP server "given-stdio"');
  await editor.quit();
  proxy.close().closeAllConnections();
});

test("sessions work at once in their own directories, and end with the input", async ({ world }) => {
  const editor = await Editor.start(world);
  const other = join(world.home, "other");
  mkdirSync(other);
  const server = ["-c", `echo $$ > server.pid; exec ${everything}`];
  const first = await editor.open([{ name: "given", command: "sh", args: server, env: [] }]);
  await editor.open([], other);
  world.model.cast({
    Wait: [call("bash", { command: `echo $$ > shell.pid; echo begun; ${untilFile("never")}` })],
    Write: [call("write", { path: "b.txt", content: "new" }), { text: "Written" }],
  });
  const waiting = editor.prompt("Wait", first.sessionId).catch(() => "cancelled");
  await expect.poll(() => JSON.stringify(editor.all("tool_call_update", first.sessionId))).toContain("begun");
  await editor.prompt("Write");
  const path = join(other, "b.txt");
  expect(world.read(path)).toBe("new");
  expect(editor.calls).toMatchObject([{ content: [{ type: "diff", path, newText: "new" }] }]);
  expect([editor.text(), editor.text("agent_message_chunk", first.sessionId)]).toEqual(["Written", ""]);

  const pids = [world.read("shell.pid"), world.read("server.pid")];
  expect(pids.map(isRunning)).toEqual([true, true]);
  await editor.quit();
  expect(await waiting).toBe("cancelled");
  await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
});

test("bad input and failures get clear errors, and the session goes on", async ({ world }) => {
  const editor = await Editor.start(world);
  await expect(editor.open([], "project")).rejects.toThrow(/absolute path/);
  await editor.open();
  editor.process.stdin.write("{broken\n");
  await expect.poll(() => editor.stdout).toContain('"code":-32700');
  await expect(editor.prompt("x".repeat(11 << 20))).rejects.toThrow(/limit of 10 MB/);
  await expect(editor.prompt([{ type: "audio", mimeType: "audio/wav", data: "" }])).rejects.toThrow(/only text/);
  await expect(editor.prompt(" ")).rejects.toThrow(/empty/);
  world.model.play({ status: 400, body: '{"error":{"message":"no such thing"}}' });
  await expect(editor.prompt("Hello")).rejects.toThrow(/no such thing/);
  expect(await editor.prompt("Again")).toBe("end_turn");
  await editor.quit();

  rmSync(world.agentDir, { recursive: true });
  const fresh = await Editor.start(world);
  await expect(fresh.open()).rejects.toMatchObject({ code: -32000, message: expect.stringContaining("auth login") });
  await fresh.quit();
});
