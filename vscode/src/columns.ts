import { ViewColumn, window } from "vscode";

/** A new tab goes with others of its kind, or else beside what the person has open. */
export function columnFor(isKin: (input: unknown) => boolean): ViewColumn {
  const { all, activeTabGroup } = window.tabGroups;
  const home = all.find(({ tabs }) => tabs.some(({ input }) => isKin(input)));
  return home?.viewColumn ?? (activeTabGroup.tabs.length > 0 ? ViewColumn.Beside : ViewColumn.Active);
}
