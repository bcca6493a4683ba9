// Our side of `pi.…` and of `ctx.…`.
import type { Api, Model } from "@earendil-works/pi-ai";
import type {
  BuildSystemPromptOptions,
  CompactionResult,
  ExtensionActions,
  ExtensionContextActions,
  SlashCommandInfo,
} from "@earendil-works/pi-coding-agent";
import { inBackground } from "./faults.ts";
import { pi } from "./kit.ts";
import { call, tell } from "./link.ts";
import type { Session } from "./session.ts";

export function bindActions(session: Session): void {
  session.runner.bindCore(actions(session), contextActions(session), session.loaded.registrations.actions);
}

/** Pi's own description of a model is the one that its library can call. */
export function modelOf(
  { loaded }: Session,
  ours: { provider: string; id: string } | undefined,
): Model<Api> | undefined {
  return ours && (loaded.models.getModel(ours.provider, ours.id) ?? (ours as Model<Api>));
}

/** The prompt is ours, so Pi is told to take it as it is. The rest is for extensions to read. */
export function promptOptions({ mirror, opened, tools }: Session): BuildSystemPromptOptions {
  return {
    cwd: opened.cwd,
    forceSystemPrompt: mirror.offering.systemPrompt,
    selectedTools: tools.active(),
    contextFiles: opened.contextFiles,
    skills: mirror.offering.commands
      .filter(({ source }) => source === "skill")
      .map(({ name, description, sourceInfo }) => ({
        name: name.replace("skill:", ""),
        description: description ?? "",
        filePath: sourceInfo.path,
        baseDir: sourceInfo.path.replace(/[/\\][^/\\]*$/, ""),
        sourceInfo: sourceInfo as never,
        disableModelInvocation: false,
      })),
  };
}

function actions(session: Session): ExtensionActions {
  const { mirror, tools, outgoing, opened, runner } = session;
  const { manager } = mirror;
  return {
    sendMessage: (message, options) => outgoing.custom(message, options),
    sendUserMessage: (content, options) => inBackground("send_user_message", outgoing.user(content, options)),
    appendEntry: (customType, data) => void manager.appendCustomEntry(customType, data),
    appendUsage: ({ kind, provider, model, usage, note }) =>
      void manager.appendUsage(kind, provider, model, usage, note),
    setSessionName: (name) => void manager.appendSessionInfo(name),
    getSessionName: () => manager.getSessionName(),
    setLabel: (entryId, label) => void manager.appendLabelChange(entryId, label),
    getActiveTools: () => tools.active(),
    getAllTools: () => tools.all(),
    setActiveTools: (names) => tools.activate(names),
    refreshTools: () => session.changed(),
    getSettings: () =>
      pi.SettingsManager.create(opened.cwd, undefined, { projectTrusted: opened.trusted }).getSettings(),
    getCommands: () => {
      const own = runner.getRegisteredCommands().map(({ invocationName: name, description, sourceInfo }) => {
        return { name, description, source: "extension", sourceInfo };
      });
      const others = mirror.offering.commands.filter(({ name }) => !own.some((command) => command.name === name));
      return [...own, ...others] as SlashCommandInfo[];
    },
    setModel: async ({ provider, id }) => {
      await session.providers.announced;
      return call("do", { type: "set_model", provider, modelId: id }).then(
        () => true,
        () => false,
      );
    },
    getThinkingLevel: () => mirror.state.thinking,
    setThinkingLevel: (level) => {
      mirror.state.thinking = level;
      inBackground("set_thinking_level", call("do", { type: "set_thinking_level", level }));
    },
  };
}

function contextActions(session: Session): ExtensionContextActions {
  const { mirror, tools, opened } = session;
  return {
    getModel: () => modelOf(session, mirror.state.model),
    getScopedModels: () => mirror.offering.scope.flatMap((ours) => ({ model: modelOf(session, ours) as Model<Api> })),
    isIdle: () => mirror.state.idle,
    isProjectTrusted: () => opened.trusted,
    getSignal: () => session.signal(),
    abort: () => inBackground("abort", call("do", { type: "abort" })),
    hasPendingMessages: () => mirror.state.pending,
    shutdown: () => tell("quit"),
    getContextUsage: () => mirror.state.usage,
    compact: ({ customInstructions, onComplete, onError } = {}) => {
      const compaction = call<CompactionResult>("do", { type: "compact", customInstructions });
      inBackground("compact", compaction.then(onComplete, onError ?? (() => undefined)));
    },
    getSystemPrompt: () => mirror.offering.systemPrompt,
    getSystemPromptOptions: () => promptOptions(session),
    executeTool: (callerId, name, args, { signal }) => tools.runNested(callerId, name, args, signal),
    getCallableTools: () => tools.callable(),
  };
}
