import { Plug } from "lucide-preact";
import { t } from "../i18n";
import { lazy } from "../kit/hooks";

/** The tabs of the plugins that have files of their own. Declared settings need none: the Plugins tab has them. */
export const suiteTabs = [
  {
    id: "mcp",
    name: () => t("MCP Servers"),
    icon: Plug,
    Body: lazy(async () => (await import("./mcp/McpSettings")).McpSettings),
  },
];
