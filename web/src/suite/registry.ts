import type { FunctionComponent } from "preact";
import { Btw } from "./Btw";
import { ChangesWidget } from "./changes/ChangesWidget";
import { FleetWidget } from "./fleet/FleetWidget";
import { McpButton } from "./McpButton";
import { PermissionPicker } from "./PermissionPicker";
import { Todos } from "./Todos";
import { Waits } from "./Waits";

/** What a plugin puts in each slot of a chat. */
export interface Slots {
  header?: FunctionComponent;
  /** In the stack above the composer. */
  widget?: FunctionComponent;
  /** Beside the choice of model. */
  picker?: FunctionComponent;
}

interface Entry extends Slots {
  /** While it shows a status, it has work that a reload waits for. */
  delaysReload?: boolean;
}

/**
 * The plugins that have components of their own, by id, in the order in which they are shown. These take the place of
 * a plugin's widget and status line, which are shown as text for any other.
 */
export const registry = new Map<string, Entry>([
  ["btw", { widget: Btw }],
  ["todo", { widget: Todos }],
  ["subagent", { widget: FleetWidget }],
  ["wait", { widget: Waits, delaysReload: true }],
  ["rewind", { widget: ChangesWidget }],
  ["permission", { picker: PermissionPicker }],
  ["mcp", { header: McpButton }],
]);
