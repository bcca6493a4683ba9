import { Plug } from "lucide-preact";
import type { VNode } from "preact";
import { useChat } from "../chat/store";
import { t } from "../i18n";
import { Button } from "../kit/controls";
import { usePanel } from "./openPanel";

export function McpButton(): VNode | null {
  const panel = usePanel();
  const state = useChat().plugin("mcp").value;
  if (!state) return null;
  const phases = state.servers.map(({ phase }) => phase).filter((phase) => phase !== "disabled");
  const connected = phases.filter((phase) => phase === "connected").length;
  const failed = phases.includes("error") || Boolean(state.problems?.length);
  const trouble = failed ? t("Failed") : phases.includes("needs-auth") ? t("Needs sign-in") : undefined;
  const tone = failed ? "danger" : trouble ? "warning" : connected > 0 ? "success" : "neutral";
  const count = t("MCP servers: {connected} of {all} connected", { connected, all: phases.length });
  const label = [count, trouble].filter(Boolean).join(" · ");
  return (
    <Button
      kind="quiet"
      icon={Plug}
      aria-label={label}
      title={label}
      aria-haspopup="dialog"
      onClick={() => (panel.value = { name: "mcp" })}
    >
      {(phases.length > 0 || failed) && <span class={`status-dot tone-${tone}`} />}
    </Button>
  );
}
