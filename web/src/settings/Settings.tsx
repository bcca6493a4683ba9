import type { ComponentChildren, VNode } from "preact";

/** The settings, at a tab. `lead` goes at the start of the page's header. */
export function Settings({ tab, lead }: { tab: string; lead: ComponentChildren }): VNode {
  return (
    <main>
      {lead}
      {tab}
    </main>
  );
}
