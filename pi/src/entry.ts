import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";

export const joining = "archimedes:join";

export interface Joining {
  plugin: string;
  heard: boolean;
}

/** Pi loads each entry file apart. The first starts the adapter, and the others join it. */
export function entry(plugin: string): ExtensionFactory {
  return async (pi: ExtensionAPI) => {
    const asked: Joining = { plugin, heard: false };
    pi.events.emit(joining, asked);
    if (!asked.heard) (await import("./adapter.ts")).adapt(pi, plugin);
  };
}
