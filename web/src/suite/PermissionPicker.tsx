import type { VNode } from "preact";

export function PermissionPicker(): VNode | null {
  return null;
}
