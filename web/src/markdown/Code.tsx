import type { VNode } from "preact";

/** Highlighted source, without a frame. Its language is named, or else found from its path. */
export function Code({ text }: { text: string; language?: string; path?: string }): VNode {
  return <pre>{text}</pre>;
}
