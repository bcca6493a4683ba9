import { commands, TabInputWebview, window, type Tab } from "vscode";
import type { Place } from "../../web/src/editor/protocol";
import type { Chat } from "./chat";

export const panelType = "archimedes.chat";
const ordinals = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

export interface SavedPanel {
  place: Place;
  title: string;
}

export const isChatTab = (input: unknown): boolean =>
  input instanceof TabInputWebview && input.viewType.endsWith(panelType);

/** Stands for a panel that has only its tab since a reload. VS Code tells nothing of that but its title. */
export function hiddenChat({ place, title }: SavedPanel): { chat: Chat; hasTab: () => boolean } {
  const tabs = (): Tab[] =>
    window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ input, label }) => isChatTab(input) && label === title);
  const chat: Chat = {
    place,
    reveal: async () => {
      const tab = tabs().findLast(({ isActive }) => !isActive) ?? tabs().at(-1);
      if (!tab) return;
      await commands.executeCommand(`workbench.action.focus${ordinals[tab.group.viewColumn - 1] ?? "Last"}EditorGroup`);
      await commands.executeCommand("workbench.action.openEditorAtIndex", tab.group.tabs.indexOf(tab));
    },
    show: () => undefined, // only its own page asks for that
    close: () => {
      if (tabs().length === 1) void window.tabGroups.close(tabs()); // one of several may be another session's
    },
  };
  return { chat, hasTab: () => tabs().length > 0 };
}
