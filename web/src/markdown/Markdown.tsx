import type { VNode } from "preact";

/** `growing` says that more text will be appended. */
export function Markdown({ text }: { text: string; growing?: boolean }): VNode {
  return <div class="markdown">{text}</div>;
}
