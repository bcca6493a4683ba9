import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { llm } from "../../web/src/wire/types.gen";
import { complain } from "./orders.ts";
import type { Plugins } from "./plugins.ts";

/** Passes on the hooks that most sessions have no handler for, and so only where the offer names one. */
export function hookMoments(pi: ExtensionAPI, plugins: Plugins): void {
  const heard = (hook: string): boolean => plugins.ready && (plugins.offer?.hooks.includes(hook) ?? false);
  let lastReply: unknown;

  pi.on("input", async ({ text, source, streamingBehavior }) => {
    if (source === "extension" || !heard("input")) return undefined;
    const typed = await plugins.call("input", { text, as: streamingBehavior });
    if (typed.handled) return { action: "handled" };
    return typed.text === text ? undefined : { action: "transform", text: typed.text };
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastReply = message;
  });
  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.continue || event.outcome !== "completed" || !lastReply || !heard(event.type)) return undefined;
    const { messages, resume } = await plugins.call("beforeSettle", lastReply as llm.Message, ctx.signal);
    if (messages.length === 0 && !resume) return undefined;
    const added = messages.map(({ customType = "", display = false, details, content }) => ({
      type: "custom_message" as const,
      customType,
      display,
      details,
      content: content as { type: "text"; text: string }[],
    }));
    return { entries: [...event.entries, ...added], continue: true };
  });
  pi.on("session_before_compact", async ({ type, reason, customInstructions = "", signal }, ctx) => {
    if (!heard(type)) return undefined;
    try {
      await plugins.call("beforeCompact", { reason, text: customInstructions }, signal);
      return undefined;
    } catch (error) {
      complain(ctx, (error as Error).message);
      return { cancel: true };
    }
  });
  pi.on("session_compact", async ({ type, reason, compactionEntry, willRetry }) => {
    if (heard(type)) await plugins.call("afterCompact", { reason, text: compactionEntry.summary, willRetry });
  });
}
