import { signal, type Signal } from "@preact/signals";
import { useChat, type Chat } from "../chat/store";

/** One of the suite's dialogs, with the id of the file or the number of the run that it shows. */
export interface OpenPanel {
  name: "changes" | "diff" | "fleet" | "hooks" | "mcp";
  selected?: number;
}

const panels = new WeakMap<Chat, Signal<OpenPanel | null>>();

/** It outlives a reload as what `useKept` holds does, but buttons, cards and commands all share it. */
export function panelOf(chat: Chat): Signal<OpenPanel | null> {
  let panel = panels.get(chat);
  if (!panel) {
    const key = `panel:${chat.id}`;
    panel = signal(JSON.parse(sessionStorage.getItem(key) ?? "null") as OpenPanel | null);
    panel.subscribe((open) =>
      open ? sessionStorage.setItem(key, JSON.stringify(open)) : sessionStorage.removeItem(key),
    );
    panels.set(chat, panel);
  }
  return panel;
}

export function usePanel(): Signal<OpenPanel | null> {
  return panelOf(useChat());
}
