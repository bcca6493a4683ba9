import { t } from "../i18n";
import { toast } from "../kit/toasts";
import { call, go } from "../wire/client";
import type { chats, protocol } from "../wire/types.gen";
import { draftOf, presetDraft } from "./draft";
import type { Chat } from "./store";

export function openChat(id: string): void {
  go(`/chat/${id}`);
}

/** A session begins when its id is first shown, and is stored with its first message. */
export function newChat({ replace = false } = {}): void {
  go(`/chat/${crypto.randomUUID()}`, { replace });
}

export async function newChatWith(text: string): Promise<void> {
  const id = crypto.randomUUID();
  if (text) await presetDraft(id, text);
  openChat(id);
}

export interface Queued {
  queue: protocol.Delivery;
  message: string;
}

export function queued({ steering, followUp }: protocol.Queues): Queued[] {
  return [
    ...steering.map((message) => ({ queue: "steer" as const, message })),
    ...followUp.map((message) => ({ queue: "followUp" as const, message })),
  ];
}

export async function takeBack(chat: Chat, message: Queued): Promise<void> {
  chat.draft.putBack(draftOf((await chat.send("unqueue", message)).content));
}

/** Stops what is going on. The queued messages come back to the composer. */
export async function stop(chat: Chat): Promise<void> {
  const { shells, running, compacting } = chat.status.peek();
  chat.draft.focus();
  if (shells > 0) await chat.send("abort_bash", {});
  if (!running && !compacting) return;
  await chat.send("abort", {});
  // One that the model has taken meanwhile is in the transcript.
  for (const message of queued(chat.status.peek().queues).reverse()) await takeBack(chat, message).catch(() => null);
}

export async function revert(chat: Chat, at: chats.RowRef): Promise<void> {
  const { cancelled, draft } = await call("chats.revert", at);
  if (!cancelled) chat.draft.putBack(draft);
}

export async function retry(chat: Chat, at: chats.RowRef): Promise<void> {
  chat.sent.value++;
  chat.draft.focus();
  await call("chats.retry", at);
}

export async function fork(at: chats.RowRef): Promise<void> {
  openChat((await call("chats.fork", at)).chat);
  toast(t("Forked into a new session"));
}

export async function clone(id: string): Promise<void> {
  openChat((await call("sessions.clone", { chat: id })).chat);
  toast(t("This is a copy of the session"));
}
