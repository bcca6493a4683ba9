import type { VNode } from "preact";

export function Backdrop(): VNode | null {
  return null;
}
