import type { VNode } from "preact";
import { lazy } from "../kit/hooks";
import { usePanel } from "./openPanel";
import { Slot, StatusLines, TextWidgets } from "./slots";
import "./suite.css";

const ChangesPanel = lazy(async () => (await import("./changes/ChangesPanel")).ChangesPanel);
const FleetPanel = lazy(async () => (await import("./fleet/FleetPanel")).FleetPanel);
const HooksPanel = lazy(async () => (await import("./HooksPanel")).HooksPanel);
const McpPanel = lazy(async () => (await import("./mcp/McpPanel")).McpPanel);
const UncommittedPanel = lazy(async () => (await import("./UncommittedPanel")).UncommittedPanel);

/** The stack above the composer or beside the conversation, and whichever panel is open. */
export function Widgets(): VNode {
  const panel = usePanel().value;
  return (
    <>
      <div class="widgets above glass">
        <Slot name="widget" />
        <TextWidgets place="aboveEditor" />
      </div>
      {panel?.name === "changes" && <ChangesPanel selected={panel.selected} />}
      {panel?.name === "diff" && <UncommittedPanel />}
      {panel?.name === "fleet" && <FleetPanel selected={panel.selected} />}
      {panel?.name === "hooks" && <HooksPanel />}
      {panel?.name === "mcp" && <McpPanel />}
    </>
  );
}

/** What plugins show below the composer. */
export function LowerWidgets(): VNode {
  return (
    <>
      <div class="widgets glass">
        <TextWidgets place="belowEditor" />
      </div>
      <StatusLines />
    </>
  );
}
