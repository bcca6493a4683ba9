import type { VNode } from "preact";
import { lazy } from "../kit/hooks";
import { Btw } from "./Btw";
import { ChangesWidget } from "./changes/ChangesWidget";
import { FleetWidget } from "./fleet/FleetWidget";
import { usePanel } from "./openPanel";
import { Todos } from "./Todos";
import { Waits } from "./Waits";
import "./suite.css";

const ChangesPanel = lazy(async () => (await import("./changes/ChangesPanel")).ChangesPanel);
const FleetPanel = lazy(async () => (await import("./fleet/FleetPanel")).FleetPanel);
const McpPanel = lazy(async () => (await import("./mcp/McpPanel")).McpPanel);

/** The stack above the composer, and whichever panel is open. */
export function Widgets(): VNode {
  const panel = usePanel().value;
  return (
    <>
      <div class="widgets glass">
        <Btw />
        <Todos />
        <FleetWidget />
        <Waits />
        <ChangesWidget />
      </div>
      {panel?.name === "changes" && <ChangesPanel selected={panel.selected} />}
      {panel?.name === "fleet" && <FleetPanel selected={panel.selected} />}
      {panel?.name === "mcp" && <McpPanel />}
    </>
  );
}
