import { Plug } from "lucide-preact";
import { member, type Card } from "../../chat/rows/CardView";
import { Exchange } from "../../chat/rows/toolCards";
import type { transcript } from "../../wire/types.gen";

const gatewayUses = ["read", "connect", "describe", "search", "resources"];

/** A call of the gateway, or of a direct tool, which its result's details tell from others. */
export function mcpCard(row: transcript.Row): Partial<Card> | undefined {
  const reached = member(row.details, "server") && member(row.details, "tool") ? row.details : undefined;
  if (!reached && row.name !== "mcp") return undefined;
  const target = ["server", "tool"].map((name) => member(reached ?? row.args, name)).filter(Boolean);
  const use = reached ? undefined : gatewayUses.find((name) => member(row.args, name));
  const passed: unknown = row.name === "mcp" ? (Object(row.args) as { args?: unknown }).args : row.args;
  return {
    icon: Plug,
    title: "MCP",
    subject: use ?? (target.join("/") || "status"),
    note: (use ? member(row.args, use) : member(passed, ...Object.keys(Object(passed) as object))).slice(0, 200),
    body: () => <Exchange row={row} />,
  };
}
