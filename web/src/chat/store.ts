import { batch, computed, signal, type ReadonlySignal, type Signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { call, watch, type CallError } from "../wire/client";
import type { chats, Commands, llm, PluginActions, PluginNews, PluginStates, protocol } from "../wire/types.gen";
import { Draft, page } from "./draft";
import { RowStore } from "./rowStore";

/** One session as Go reports it, and the ways to act on it. */
export class Chat {
  readonly id: string;
  readonly rows: RowStore;
  readonly draft: Draft;
  readonly status: Signal<chats.Status>;
  readonly busy = computed(() => this.status.value.running || this.status.value.compacting);
  readonly form = signal<protocol.FormOpened>();
  readonly commands = signal<protocol.SlashCommand[]>([]);
  /** Counts the times that the person has sent something, after which the transcript shows its end. */
  readonly sent = signal(0);
  readonly #plugins = new Map<string, Signal<unknown>>();
  readonly #listeners = new Set<(news: protocol.PluginNews) => void>();

  constructor(id: string, status: chats.Status) {
    this.id = id;
    this.rows = new RowStore(id);
    this.draft = new Draft(id);
    this.status = signal(status);
  }

  /** Calls `ready` when there is enough to draw. Returns what ends the following. */
  static follow(id: string, ready: (chat: Chat) => void, fail: (error: CallError) => void): () => void {
    let chat: Chat | undefined;
    const hear = (update: chats.Update): void => {
      if (!chat && update.status) ready((chat = new Chat(id, update.status)));
      if (chat) chat.#apply(update);
    };
    return watch("chats.watch", { chat: id, page }, (update) => batch(() => hear(update)), fail);
  }

  #apply({ transcript, status, commands, plugins, news, editorText, edited, draft, history }: chats.Update): void {
    if (draft) {
      this.draft.restore(draft);
      this.draft.history = history ?? [];
      for (const state of this.#plugins.values()) state.value = undefined;
    }
    if (transcript) this.rows.apply(transcript);
    if (status) this.status.value = status;
    if (status && status.form?.id !== this.form.peek()?.id) this.form.value = status.form;
    if (commands) this.commands.value = commands.commands;
    for (const [id, state] of Object.entries(plugins ?? {})) this.#state(id).value = state ?? undefined;
    for (const told of news ?? []) this.#listeners.forEach((hear) => hear(told));
    if (edited) this.draft.show(edited);
    if (editorText !== undefined) this.draft.putBack({ text: editorText, images: [] });
  }

  #state(id: string): Signal<unknown> {
    const state = this.#plugins.get(id) ?? signal<unknown>();
    this.#plugins.set(id, state);
    return state;
  }

  plugin<P extends keyof PluginStates>(id: P): ReadonlySignal<PluginStates[P] | undefined> {
    return this.#state(id) as ReadonlySignal<PluginStates[P] | undefined>;
  }

  /** Returns what stops the listening. */
  onNews<P extends keyof PluginNews>(id: P, hear: (news: PluginNews[P]) => void): () => void {
    const listener = ({ plugin, news }: protocol.PluginNews): void => {
      if (plugin === id) hear(news as PluginNews[P]);
    };
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  send<C extends keyof Commands>(type: C, members: Commands[C]["params"]): Promise<Commands[C]["result"]> {
    return call("chats.send", { chat: this.id, command: { type, ...members } });
  }

  act<A extends keyof PluginActions>(name: A, data: PluginActions[A]["params"]): Promise<PluginActions[A]["result"]> {
    const [plugin = "", action = ""] = (name as string).split(/\.(.*)/);
    return this.send("plugin_action", { plugin, action, data });
  }

  async prompt(message: string, images: llm.Content = [], delivery: protocol.Delivery = "steer"): Promise<void> {
    this.sent.value++;
    this.draft.focus();
    await this.send("prompt", { message, images, streamingBehavior: delivery });
  }

  async answer(form: string, answers: protocol.Answers): Promise<void> {
    await call("chats.answer", { chat: this.id, form, answers });
  }
}

export const ChatContext = createContext<Chat | undefined>(undefined);

export function useChat(): Chat {
  const chat = useContext(ChatContext);
  if (!chat) throw new Error("useChat needs a ChatContext");
  return chat;
}
