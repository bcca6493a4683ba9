import { t } from "../i18n";
import { attempt, toast } from "../kit/toasts";
import { call, go } from "../wire/client";
import type { chats } from "../wire/types.gen";
import { presetDraft } from "./draft";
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

export async function unqueue(chat: Chat, { queue, id }: chats.Queued): Promise<void> {
  await chat.send("unqueue", { queue, queuedId: id });
  chat.draft.focus();
}

/** Stops what is going on. The queued messages come back to the composer. */
export async function stop(chat: Chat): Promise<void> {
  chat.draft.focus();
  const stopping = chat.busy.peek() ? call("chats.stop", { chat: chat.id }) : undefined;
  const shells = chat.status.peek().shells > 0 ? chat.send("abort_bash", {}) : undefined;
  await Promise.all([shells, stopping?.then((queued) => chat.draft.putBack(queued))]);
}

export async function revert(chat: Chat, at: chats.RowRef): Promise<void> {
  const { cancelled, draft } = await call("chats.revert", at);
  if (cancelled) return;
  // It is there already if the person has gone back and forth.
  if (chat.draft.startsWith(draft)) chat.draft.focus();
  else chat.draft.putBack(draft);
}

/** Sends a prompt again, on a new branch, and reports whether the person went through with that. */
export async function retry(chat: Chat, at: chats.RowRef, text?: string): Promise<boolean> {
  chat.sent.value++;
  chat.draft.focus();
  return !(await call("chats.retry", { ...at, text })).cancelled;
}

const underWay = new WeakSet<Chat>();

/** The handler of a click that changes the conversation. A double click, or an impatient second one, counts once. */
export function once(chat: Chat, act: () => Promise<unknown>): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail > 1 || underWay.has(chat)) return;
    underWay.add(chat);
    attempt(act().finally(() => underWay.delete(chat)));
  };
}

export async function fork(at: chats.RowRef): Promise<void> {
  openChat((await call("chats.fork", at)).chat);
  toast(t("Forked into a new session"));
}

export async function clone(id: string): Promise<void> {
  openChat((await call("sessions.clone", { chat: id })).chat);
  toast(t("This is a copy of the session"));
}
