import type { VNode } from "preact";

export function McpButton(): VNode | null {
  return null;
}
