// Hands Go's events to Pi's runner, which has a method for each way of chaining handlers.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type * as Pi from "@earendil-works/pi-coding-agent";
import type { extensions as wire, llm } from "../../../../../web/src/wire/types.gen";
import { modelOf, promptOptions } from "./actions.ts";
import { editContext, endTurn } from "./context.ts";
import { pi } from "./kit.ts";
import { origin, within } from "./link.ts";
import { customMessage } from "./outgoing.ts";
import type { Session } from "./session.ts";
import { inDirectory } from "./tools.ts";

type Progress = (item: unknown) => void;
type Emitter = (session: Session, event: never, progress: Progress) => unknown;

/** The reply that is streaming. Go sends only what is new. */
let partial: AssistantMessage | undefined;

const emitters: Record<string, Emitter> = {
  async session_start({ runner, handover, mirror }, event: Pi.SessionStartEvent) {
    await handover.setup?.(mirror.manager);
    await runner.emit(event);
  },
  async project_trust({ runner, loaded }, event: Pi.ProjectTrustEvent) {
    for (const { handlers, path } of loaded.extensions) {
      for (const handler of handlers.get(event.type) ?? []) {
        const decision = await within(loaded.nameOf(path), () => handler(event, runner.createContext()));
        if (["yes", "no"].includes((decision as Pi.ProjectTrustEventResult | undefined)?.trusted ?? ""))
          return decision;
      }
    }
    return undefined;
  },
  async resources_discover({ runner }, { cwd, reason }: Pi.ResourcesDiscoverEvent): Promise<wire.Discovered> {
    const found = await runner.emitResourcesDiscover(cwd, reason);
    const paths = (list: { path: string }[]): string[] => list.map(({ path }) => path);
    return { skills: paths(found.skillPaths), templates: paths(found.promptPaths), themes: paths(found.themePaths) };
  },
  input: ({ runner }, { text, images, source, streamingBehavior }: Pi.InputEvent) =>
    runner.emitInput(text, images, source, streamingBehavior),
  before_agent_start: beforeRun,
  context: editContext,
  turn_end: endTurn,
  agent_before_settle: endTurn,

  message_start({ runner }, event: Pi.MessageStartEvent) {
    if (event.message.role === "assistant") partial = { ...event.message, content: [] };
    return runner.emit(event);
  },
  message_update({ runner }, { delta }: { delta: llm.Delta }) {
    if (!partial) return;
    grow(partial, delta);
    const assistantMessageEvent = { ...delta, partial } as Pi.MessageUpdateEvent["assistantMessageEvent"];
    return runner.emit({ type: "message_update", message: partial, assistantMessageEvent });
  },
  message_end: ({ runner }, event: Pi.MessageEndEvent) => runner.emitMessageEnd(event),
  tool_result: ({ runner }, event: Pi.ToolResultEvent & { cwd?: string }) =>
    inDirectory(event.cwd, () => runner.emitToolResult(event)),
  user_bash: userShell,

  agent_settled({ runner, mirror }, event: Pi.AgentSettledEvent) {
    mirror.state.idle = true; // Go waits for the handlers before it settles
    return runner.emit(event);
  },
  model_select(session, event: Pi.ModelSelectEvent) {
    const model = modelOf(session, event.model) ?? event.model;
    return session.runner.emit({ ...event, model, previousModel: modelOf(session, event.previousModel) });
  },
  session_before_compact({ runner, mirror }, event: Pi.SessionBeforeCompactEvent) {
    const preparation = {
      ...event.preparation,
      turnPrefixMessages: [],
      isSplitTurn: false,
      fileOps: { read: new Set<string>(), written: new Set<string>(), edited: new Set<string>() },
      settings: pi.DEFAULT_COMPACTION_SETTINGS,
    };
    const signal = origin().signal as AbortSignal;
    return runner.emit({ ...event, preparation, signal, branchEntries: mirror.manager.getBranch() });
  },
  session_before_tree: ({ runner }, event: Pi.SessionBeforeTreeEvent) =>
    runner.emit({ ...event, signal: origin().signal as AbortSignal }),

  before_provider_request: ({ runner }, { payload }: Pi.BeforeProviderRequestEvent) =>
    runner.emitBeforeProviderRequest(payload),
  before_provider_headers: ({ runner }, { headers }: Pi.BeforeProviderHeadersEvent) =>
    runner.emitBeforeProviderHeaders(headers),
};

export function emit(session: Session, event: { type: string }, progress: Progress): unknown {
  const emitter = emitters[event.type];
  return emitter ? emitter(session, event as never, progress) : session.runner.emit(event as Pi.AgentStartEvent);
}

function grow(
  { content }: AssistantMessage,
  { type, contentIndex, delta = "", id, toolName, toolCall }: llm.Delta,
): void {
  const block = content[contentIndex];
  if (type === "text_start") content[contentIndex] = { type: "text", text: "" };
  else if (type === "thinking_start") content[contentIndex] = { type: "thinking", thinking: "" };
  else if (type === "toolcall_start")
    content[contentIndex] = { type: "toolCall", id: id ?? "", name: toolName ?? "", arguments: {} };
  else if (toolCall) content[contentIndex] = toolCall as AssistantMessage["content"][number];
  else if (block?.type === "text") block.text += delta;
  else if (block?.type === "thinking") block.thinking += delta;
}

async function beforeRun(session: Session, trigger: Pi.BeforeAgentStartEvent): Promise<wire.RunStart> {
  const { runner, outgoing, tools, mirror } = session;
  mirror.offering.systemPrompt = trigger.systemPrompt;
  const base = promptOptions(session);
  const { messages, systemPromptOptions: options } = await runner.emitBeforeAgentStart(trigger, base);
  if (options.selectedTools.join() !== base.selectedTools?.join()) tools.activate(options.selectedTools);
  const prompt = [
    options.customPrompt ?? options.forceSystemPrompt,
    options.promptGuidelines.map((rule) => `- ${rule}`).join("\n"),
    options.appendSystemPrompt,
    ...Object.entries(options.sections).map(([name, text]) => text && `<${name}>\n${text}\n</${name}>`),
  ]
    .filter(Boolean)
    .join("\n\n");
  const replaced = prompt !== mirror.offering.systemPrompt;
  mirror.offering.systemPrompt = prompt;
  return {
    messages: [...outgoing.takeForNextRun(), ...messages.map(customMessage)],
    systemPrompt: replaced ? prompt : "",
  };
}

async function userShell({ runner }: Session, event: Pi.UserBashEvent, progress: Progress): Promise<unknown> {
  const taken = await runner.emitUserBash(event);
  if (!taken?.operations) return taken?.result;
  const { signal } = origin();
  const decoder = new TextDecoder();
  let output = "";
  let truncated = false;
  const onData = (data: Buffer): void => {
    const text = decoder.decode(data, { stream: true });
    progress(text);
    truncated ||= output.length + text.length > pi.DEFAULT_MAX_BYTES;
    output = (output + text).slice(-pi.DEFAULT_MAX_BYTES);
  };
  const { exitCode } = await taken.operations
    .exec(event.command, event.cwd, { onData, signal })
    .catch((error: unknown) => {
      if (!signal?.aborted) throw error;
      return { exitCode: undefined };
    });
  return { output, exitCode, truncated, cancelled: signal?.aborted };
}
