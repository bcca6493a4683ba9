// What only a command may do: wait, reload, and move to another branch or session.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { protocol } from "../../../../../web/src/wire/types.gen";
import { call } from "./link.ts";
import type { Session } from "./session.ts";

type Options = NonNullable<Parameters<ExtensionCommandContext["switchSession"]>[1]>;
type ReplacedSessionContext = Parameters<NonNullable<Options["withSession"]>>[0];

export function bindNavigation({ runner, handover, mirror }: Session): void {
  async function replace(command: object, { withSession }: Options = {}): Promise<{ cancelled: boolean }> {
    const { cancelled, text } = await call<protocol.Switched>("do", command).finally(() => delete handover.setup);
    const next = handover.latest;
    if (cancelled || !next) return { cancelled };
    if (text) next.runner.getUIContext().setEditorText(text);
    await withSession?.(replacedContext(next));
    return { cancelled };
  }

  runner.bindCommandContext({
    waitForIdle: () => call("awaitIdle"),
    reload: () => call("do", { type: "reload" }),
    newSession: (options) => {
      handover.setup = options?.setup;
      return replace({ type: "new_session", parentSession: options?.parentSession }, options);
    },
    fork: (entryId, options) => replace({ type: options?.position === "at" ? "clone" : "fork", entryId }, options),
    switchSession: (sessionPath, options) => replace({ type: "switch_session", sessionPath }, options),
    navigateTree: async (entryId, { summarize, customInstructions, label } = {}) => {
      const move = { type: "navigate_tree", entryId, summarize, customInstructions };
      const { cancelled } = await call<protocol.Switched>("do", move);
      const labelled = summarize ? mirror.manager.getLeafId() : entryId;
      if (!cancelled && label && labelled) mirror.manager.appendLabelChange(labelled, label);
      return { cancelled };
    },
  });
}

/** Its messages return when the run that they start has settled. */
function replacedContext({ runner, outgoing }: Session): ReplacedSessionContext {
  const senders: Pick<ReplacedSessionContext, "sendMessage" | "sendUserMessage"> = {
    async sendMessage(message, options) {
      outgoing.custom(message, options);
      await call("awaitIdle");
    },
    async sendUserMessage(content, options) {
      await outgoing.user(content, options);
      await call("awaitIdle");
    },
  };
  return Object.assign(runner.createCommandContext(), senders);
}
