import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";

export const joining = "archimedes:join";

export interface Joining {
  pi: ExtensionAPI;
  plugin: string;
  heard: boolean;
}

/** Pi loads each entry file apart. The first starts the adapter, and the others join it. */
export function entry(plugin: string): ExtensionFactory {
  return async (pi: ExtensionAPI) => {
    const asked: Joining = { pi, plugin, heard: false };
    pi.events.emit(joining, asked);
    if (!asked.heard) (await import("./adapter.ts")).adapt(asked);
  };
}
