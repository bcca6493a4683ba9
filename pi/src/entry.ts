import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { Joining } from "./adapter.ts";

const channel = "archimedes:join";

/** Pi loads each entry file apart. The first starts the adapter, and the others join it. */
export function entry(plugin: string): ExtensionFactory {
  return async (pi: ExtensionAPI) => {
    const asked: Joining = { pi, plugin, heard: false };
    pi.events.emit(channel, asked);
    if (!asked.heard) (await import("./adapter.ts")).adapt(asked, channel);
  };
}
