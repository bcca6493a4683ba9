import { fromGo, t } from "../i18n";
import { attempt, toast } from "../kit/toasts";
import { call, go } from "../wire/client";
import type { protocol } from "../wire/types.gen";
import { clone, newChatWith } from "./actions";
import type { Described } from "./composer/offers";
import type { Chat } from "./store";

/** A slash command that the page serves itself. It shadows the engine's of the same name. */
export interface Command {
  name: string;
  /** Without one it is not offered. */
  description?: string;
  /** Leaves the name to a template, a skill or an extension that has it. */
  fallback?: boolean;
  run(chat: Chat, argument: string): unknown;
}

export type InfoPage = "session" | "changelog" | "help";

export function builtIns(show: (page: InfoPage) => void): Command[] {
  return [
    { name: "new", description: t("Start a new session"), run: (_, text) => newChatWith(text) },
    { name: "clear", description: t("Start a new session"), fallback: true, run: (_, text) => newChatWith(text) },
    { name: "help", description: t("Show the main keys, and all commands"), fallback: true, run: () => show("help") },
    {
      name: "compact",
      description: t("Summarise older messages, with an optional focus"),
      run: compact,
    },
    { name: "autocompact", description: t("Switch automatic compaction: on, off or toggle"), run: autoCompact },
    { name: "name", description: t("Name this session"), run: rename },
    { name: "session", description: t("Show this session's file, tokens and cost"), run: () => show("session") },
    { name: "context", description: t("Show what fills the context"), run: () => show("session") },
    { name: "clone", description: t("Continue in a copy of this session"), run: (chat) => clone(chat.id) },
    { name: "copy", description: t("Copy the last answer"), run: copyAnswer },
    { name: "export", description: t("Save this session as a web page"), run: exportPage },
    { name: "reload", description: t("Read settings, models and resources again"), run: reload },
    { name: "settings", description: t("Open the settings"), run: () => go("/settings/settings") },
    { name: "login", description: t("Sign in to a provider, or add a key"), run: () => go("/settings/models") },
    { name: "changelog", description: t("Show what is new"), run: () => show("changelog") },
    { name: "pi-vscode-tree", run: (chat, entryId) => call("chats.navigate", { chat: chat.id, entryId }) },
  ];
}

const mostUsed = "help model clear resume rewind diff undo review plan compact init context status cost".split(" ");

function isUsers({ source, sourceInfo }: protocol.SlashCommand): boolean {
  return source !== "extension" || sourceInfo.source !== "builtin";
}

/** Settles who has each name, and lists what is offered with the most used first. */
export function commandsOf(chat: Chat, candidates: Command[]): { own: Command[]; offered: Described[] } {
  const users = chat.commands.value.filter(isUsers).map(({ name }) => name);
  const isUsed = (name: string): boolean => users.includes(name) || users.includes(`skill:${name}`);
  const own = candidates.filter(({ name, fallback }) => !fallback || !isUsed(name));
  const engines = chat.commands.value.filter(({ name }) => !own.some((command) => command.name === name));
  const rank = ({ name }: Described): number =>
    mostUsed.includes(name) ? mostUsed.indexOf(name) : mostUsed.length + (users.includes(name) ? 0 : 1);
  const offered = [
    ...own.filter(({ description }) => description),
    ...engines.map(({ name, description = "" }) => ({ name, description: fromGo(description) })),
  ];
  return { own, offered: offered.sort((a, b) => rank(a) - rank(b)) };
}

/** It does not come back to the composer if it fails, since the person may have stopped it. */
function compact(chat: Chat, customInstructions: string): void {
  if (chat.status.peek().running) toast(t("The conversation is compacted after this step"));
  attempt(chat.send("compact", { customInstructions, keepRunning: true }));
}

async function autoCompact(chat: Chat, word: string): Promise<void> {
  const toggled = !chat.status.peek().state.autoCompactionEnabled;
  const enabled = new Map(Object.entries({ on: true, off: false, toggle: toggled, "": toggled })).get(
    word.toLowerCase(),
  );
  if (enabled === undefined) throw new Error(t("/autocompact takes on, off or toggle"));
  await chat.send("set_auto_compaction", { enabled });
  toast(enabled ? t("Automatic compaction is on") : t("Automatic compaction is off"));
}

async function rename(chat: Chat, name: string): Promise<void> {
  if (!name) throw new Error(t("Give a name, as in /name Parser work"));
  await chat.send("set_session_name", { name });
}

async function copyAnswer(chat: Chat): Promise<void> {
  const { text } = await chat.send("get_last_assistant_text", {});
  if (text === null) throw new Error(t("There is no answer yet"));
  await navigator.clipboard.writeText(text);
  toast(t("Copied"));
}

async function exportPage(chat: Chat, outputPath: string): Promise<void> {
  toast(t("Saved as {path}", await chat.send("export_html", { outputPath })));
}

async function reload(chat: Chat): Promise<void> {
  await chat.send("reload", {});
  toast(t("Reloaded"));
}
