// The events whose handlers see the whole conversation. The mirror has it, so it does not cross the pipe again.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type * as Pi from "@earendil-works/pi-coding-agent";
import type { extensions as wire, llm } from "../../../../../web/src/wire/types.gen";
import { ai, pi } from "./kit.ts";
import type { Session } from "./session.ts";

/** Returns nothing if the request stays as it is. A message that stays is named by its entry, so Go's caches hold. */
export async function editContext(
  { runner, mirror }: Session,
  { systemPrompt }: { systemPrompt: string },
): Promise<wire.EditedContext | undefined> {
  const stored = mirror.manager
    .buildSessionProjection()
    .entries.flatMap(({ sourceEntry, messages }) => messages.map((message) => ({ id: sourceEntry.id, message })))
    .filter(({ message }) => message.role !== "system");
  const system: AgentMessage = { role: "system", content: systemPrompt, timestamp: 0 };
  const edited = await runner.emitContext([system, ...stored.map(({ message }) => message)]);

  const texts = stored.map(({ message }) => JSON.stringify(message));
  const ids = new Map(texts.map((text, at) => [text, stored[at]?.id]));
  const kept = edited
    .filter(({ role }) => role !== "system")
    .map((message) => ({ message, text: JSON.stringify(message) }));
  const prompt = edited.flatMap((one) => (one.role === "system" ? ai.getSystemMessageText(one) : [])).join("\n\n");
  if (prompt === systemPrompt && kept.length === texts.length && kept.every(({ text }, at) => text === texts[at]))
    return;
  const messages = kept.map(({ message, text }) => {
    const entryId = ids.get(text);
    return entryId ? { entryId } : { message: message as llm.Message };
  });
  return { systemPrompt: prompt, messages };
}

type Boundary = Parameters<Pi.ExtensionRunner["emitBoundary"]>[0];

/** Appends the entries that the handlers draft, and says whether the model is to be asked again. */
export async function endTurn({ runner, mirror }: Session, event: Boundary): Promise<boolean> {
  const { manager } = mirror;
  const boundary = await runner.emitBoundary(event, (drafts) => preview(manager, drafts));
  append(manager, boundary.entries);
  return boundary.continue && preview(manager, []).canContinue;
}

/** It costs as much as the conversation is long, so it is made only if a handler looks. */
function preview(manager: Pi.SessionManager, drafts: Pi.SessionBoundaryDraft[]): Pi.BoundaryContextPreview {
  let made: Pi.BoundaryContextPreview | undefined;
  const make = (): Pi.BoundaryContextPreview => {
    const copy = pi.SessionManager.inMemory(manager.getCwd(), undefined, [
      manager.getHeader() as Pi.SessionHeader,
      ...manager.getBranch(),
    ]);
    append(copy, drafts);
    const { entries, messages } = copy.buildSessionProjection();
    const llmMessages = pi.convertToLlm(messages);
    const canContinue = !["assistant", "system", undefined].includes(llmMessages.at(-1)?.role);
    return { contextEntries: entries, contextMessages: messages, llmMessages, pendingMessages: [], canContinue };
  };
  if (drafts.length > 0) made = make(); // a draft that cannot be applied fails here, where Pi expects it to
  return new Proxy({} as Pi.BoundaryContextPreview, {
    get: (_, key) => Reflect.get((made ??= make()), key) as unknown,
  });
}

function append(manager: Pi.SessionManager, drafts: Pi.SessionBoundaryDraft[]): void {
  for (const draft of drafts) {
    switch (draft.type) {
      case "custom":
        manager.appendCustomEntry(draft.customType, draft.data);
        break;
      case "custom_message":
        manager.appendCustomMessageEntry(draft.customType, draft.content, draft.display, draft.details);
        break;
      case "context_edit":
        manager.appendContextEdit(draft.targetId, draft.replacement);
        break;
      case "compaction": {
        const tokens = manager.buildSessionContext().messages.reduce((sum, one) => sum + pi.estimateTokens(one), 0);
        manager.appendCompaction(draft.summary, draft.firstKeptEntryId, tokens, draft.details, true, draft.usage);
      }
    }
  }
}
