import type { ComponentChildren, VNode } from "preact";

export interface DiffProps {
  /** For the language. */
  path: string;
  /** A unified diff of one file, or else Pi's numbered listing of an edit, or else the whole of a new file. */
  change: { patch: string } | { listing: string } | { created: string };
  /** Drawn in each hunk's header. */
  hunkActions?: (index: number) => ComponentChildren;
  /** Shows only so many lines, and a button for the rest. */
  foldAfter?: number;
}

export function Diff({ change }: DiffProps): VNode {
  return <pre>{Object.values(change)}</pre>;
}
