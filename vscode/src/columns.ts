import { ViewColumn, window, type TextDocumentShowOptions } from "vscode";

/** A new tab goes with others of its kind, or into an empty group, or else beside what the person has open. */
export function columnFor(isKin: (input: unknown) => boolean): ViewColumn {
  const { all, activeTabGroup } = window.tabGroups;
  const home = all.find(({ tabs }) => tabs.some(({ input }) => isKin(input)));
  // A reload leaves the group of a terminal empty.
  const empty = [activeTabGroup, ...all].find(({ tabs }) => tabs.length === 0);
  return (home ?? empty)?.viewColumn ?? ViewColumn.Beside;
}

/** A file goes where the person edits, since the active group may be the chat's. */
export function besideChat(): TextDocumentShowOptions {
  return { viewColumn: window.visibleTextEditors.find(({ viewColumn }) => viewColumn)?.viewColumn ?? ViewColumn.One };
}
