import { getAgentDir, type ExtensionAPI, type ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { llm } from "../../web/src/wire/types.gen";
import { underStudio } from "./child.ts";
import { maskUserCommands } from "./masking.ts";
import { hookMoments } from "./moments.ts";
import { complain } from "./orders.ts";
import { decorate } from "./renderers.ts";
import { serveStudio } from "./studio.ts";
import { Suite } from "./suite.ts";

/** How long a run waits for the plugins, such as for MCP servers, before it starts without them. */
const runPatienceMs = 60_000;
const readers = ["read", "grep", "find", "ls"];
/** Pi's tools that are made to do what ours would. */
const dryRunnable = ["read", "edit", "write"];

/** An entry file's request to have its plugin loaded. */
export interface Joining {
  pi: ExtensionAPI;
  plugin: string;
  heard: boolean;
}

/** Passes Pi's hooks and events to the child, which is started for each session. Other plugins join on the channel. */
export function adapt(first: Joining, channel: string): void {
  const { pi } = first;
  const plugins = new Set(["core"]);
  const suite = new Suite(pi, plugins);
  const admit = (asked: Joining): void => {
    asked.heard = true;
    if (plugins.has(asked.plugin)) return;
    plugins.add(asked.plugin);
    if (asked.plugin === "permission")
      pi.registerFlag("permission", { type: "string", description: "ask, edits, full or plan" });
    // Pi leaves its own MCP support out for this command, and warns. That is worth it only where both would connect.
    const piHasServers = (): boolean => [getAgentDir(), ".pi"].some((dir) => existsSync(join(dir, "mcp.json")));
    if (asked.plugin === "mcp" && piHasServers())
      suite.commands.register(asked.pi, { name: "mcp", description: "Manage MCP servers" });
  };
  admit(first);
  pi.events.on(channel, (asked) => admit(asked as Joining));

  pi.on("session_start", async ({ reason }, ctx) => {
    if (hasOriginal(pi))
      complain(ctx, "Archimedes is off, since pi-archimedes has the same tools. Remove one of the two with pi remove.");
    else await suite.start(ctx, reason);
  });
  pi.on("session_shutdown", ({ reason }) => suite.stop(reason));
  pi.on("resources_discover", () => ({ skillPaths: suite.offer?.skills, promptPaths: suite.offer?.prompts }));
  hookMoments(pi, suite);
  hookRuns(pi, suite);
  hookMoves(pi, suite);
  hookCalls(pi, suite);
  maskUserCommands(pi, suite);
  passEvents(pi, suite);
  decorate(pi, suite, () => suite.screen?.attachments);
  if (underStudio) serveStudio(pi);
}

function hasOriginal(pi: ExtensionAPI): boolean {
  const packages = pi.getSettings().packages?.map((entry) => (typeof entry === "string" ? entry : entry.source)) ?? [];
  const loaded = [...pi.getCommands(), ...pi.getAllTools()].map(({ sourceInfo }) => sourceInfo.path);
  return [...packages, ...loaded].some((source) => /(^|[:@/\\])pi-archimedes($|[@./\\])/.test(source));
}

function hookRuns(pi: ExtensionAPI, suite: Suite): void {
  pi.on("before_agent_start", async (event) => {
    if (!suite.ready) return undefined;
    suite.tellChoices();
    const prompt =
      event.messageType === "user" ? { role: "user", content: [{ type: "text", text: event.prompt }] } : event.message;
    const added = await suite.call("beforeRun", prompt as llm.Message, AbortSignal.timeout(runPatienceMs));
    const instructions = suite.offer?.instructions.join("\n\n");
    if (instructions) event.systemPromptOptions.sections.archimedes = instructions;
    // Pi takes one message of each handler.
    const [first] = added;
    if (!first) return undefined;
    const content = added.flatMap((message) => message.content ?? []) as { type: "text"; text: string }[];
    return {
      message: { customType: first.customType ?? "", display: first.display ?? false, details: first.details, content },
    };
  });
}

function hookMoves(pi: ExtensionAPI, suite: Suite): void {
  pi.on("session_before_tree", async ({ preparation, signal }, ctx) => {
    if (ctx.mode === "tui") suite.moveNotices.begin();
    if (!suite.ready) return undefined;
    try {
      return { cancel: !(await suite.call("mayNavigate", preparation.targetId, signal)) };
    } catch (error) {
      complain(ctx, (error as Error).message);
      return { cancel: true };
    }
  });
  pi.on("session_tree", (_, ctx) => suite.moveNotices.repeat(ctx));
}

/** An extension's tool of the same name may work on another machine, or show a file in its own way. */
function arePisOwn(pi: ExtensionAPI, names: string[]): boolean {
  return pi.getAllTools().every(({ name, sourceInfo }) => !names.includes(name) || sourceInfo.source === "builtin");
}

function hookCalls(pi: ExtensionAPI, suite: Suite): void {
  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input: args }, ctx) => {
    const readOnly =
      readers.includes(name) || pi.getAllTools().find((tool) => tool.name === name)?.annotations?.readOnlyHint;
    if (suite.unguarded && !readOnly)
      return { block: true, reason: "Archimedes, which guards this call, is not running. Tell the user." };
    if (!suite.ready) return undefined;
    suite.tellChoices();
    try {
      const { writes, confined, args: rewritten } = await suite.call("vet", { id, name, args, readOnly }, ctx.signal);
      const [vetted] = writes;
      if (confined) suite.tools.confine(id);
      if (rewritten) {
        for (const key of Object.keys(args)) Reflect.deleteProperty(args, key);
        Object.assign(args, rewritten);
      }
      if (dryRunnable.includes(name) && arePisOwn(pi, ["read", name]))
        Object.assign(args, await suite.call("dryRun", { id, name, args }, ctx.signal));
      // Pi reads these spellings differently from the guards.
      if (vetted && "path" in args && /^(@|file:)/i.test(String(args.path))) args.path = vetted;
      return undefined;
    } catch (error) {
      return { block: true, reason: (error as Error).message };
    }
  });
  pi.on("tool_result", async ({ toolCallId: id, content, details, usage, isError }) => {
    if (!suite.ready) return undefined;
    // A call that was stopped has still changed files, so this does not end with the run.
    const amended = await suite.call(
      "amend",
      { id, outcome: { content, details, usage, isError } },
      AbortSignal.timeout(runPatienceMs),
    );
    return amended.outcome as ToolResultEventResult | undefined;
  });
}

/** Those that plugins and their views observe, without what they do not read. */
function passEvents(pi: ExtensionAPI, suite: Suite): void {
  const tell = (event: object): void => suite.tell({ event });
  const queued = (steering: string[]): void => tell({ type: "queue_update", steering, followUp: [] });
  pi.on("agent_start", tell);
  pi.on("agent_settled", tell);
  pi.on("session_info_changed", tell);
  pi.on("session_tree", ({ newLeafId }) => tell({ type: "navigated", leafId: newLeafId }));
  pi.on("session_compact", () => tell({ type: "charged" }));
  pi.on("tool_execution_end", ({ type, toolCallId, toolName, isError }) =>
    tell({ type, toolCallId, toolName, isError }),
  );
  pi.on("input", ({ text, streamingBehavior }) => {
    if (streamingBehavior === "steer") queued([text]);
  });
  pi.on("turn_start", () => queued([]));
  pi.on("turn_end", () => suite.tell({}));
  pi.on("model_select", () => suite.tellChoices());
  pi.on("thinking_level_select", () => suite.tellChoices());
  pi.on("message_end", async ({ type, message }) => {
    if (message.role !== "assistant" || !suite.ready) return;
    tell({ type, message: { ...message, content: [] } });
    await suite.tools.repair(message);
  });
}
