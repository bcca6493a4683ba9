import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Pi's RPC cannot move in a session's tree, so Studio sends this command. The status tells it the outcome. */
export function serveStudio(pi: ExtensionAPI): void {
  pi.registerCommand("archimedes-navigate", {
    handler: async (entryId, ctx) => {
      const from = ctx.sessionManager.getLeafId();
      const { cancelled } = await ctx.navigateTree(entryId);
      if (cancelled) return;
      pi.appendEntry("archimedes.move", { version: 1, from });
      ctx.ui.setStatus("archimedes-navigated", entryId);
    },
  });
}
