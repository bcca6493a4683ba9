import type { VNode } from "preact";

export function Widgets(): VNode | null {
  return null;
}
