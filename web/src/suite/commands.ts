import type { Command } from "../chat/commands";
import type { Chat } from "../chat/store";
import { t } from "../i18n";
import { go } from "../wire/client";
import { panelOf } from "./openPanel";

/** The plugins' slash commands that open something in the page. */
export function suiteCommands(chat: Chat): Command[] {
  const engines = chat.commands.value;
  // One of the engine's commands shows that a plugin is on. Until they are known, all count as on.
  const beside = (name: string, ...commands: Command[]): Command[] =>
    engines.length === 0 || engines.some((command) => command.name === name && command.source === "extension")
      ? commands
      : [];
  const openPlugins = (): void => go("/settings/plugins");
  return [
    { name: "plugins", description: t("Switch the plugins and edit their settings"), run: openPlugins },
    { name: "archimedes", run: openPlugins },
    ...beside("btw", {
      name: "btw",
      description: t("<question> · Ask on the side, outside the conversation"),
      run: askAside,
    }),
    ...beside("rewind-list", {
      name: "changes",
      description: t("Review the files that the agent changed"),
      run: () => (panelOf(chat).value = { name: "changes" }),
    }),
    ...beside("diff", {
      name: "diff",
      description: t("Show the uncommitted changes, with the untracked files"),
      fallback: true,
      run: () => (panelOf(chat).value = { name: "diff" }),
    }),
    ...beside(
      "fleet",
      {
        name: "fleet",
        description: t("Watch, steer and stop the subagents"),
        run: (_, order) => (order ? chat.prompt(`/fleet ${order}`) : inspect(chat, "")),
      },
      { name: "fleet-inspect", description: t("[number or run id] · Follow a subagent's transcript"), run: inspect },
    ),
    ...beside("agents", {
      name: "agents",
      description: t("Create, edit and delete the kinds of subagent"),
      run: () => go("/settings/agents"),
    }),
    ...beside("hooks", {
      name: "hooks",
      description: t("List your hooks, with their last results"),
      run: () => (panelOf(chat).value = { name: "hooks" }),
    }),
    ...beside("mcp", {
      name: "mcp",
      description: t("[setup|status|tools|prompts|reconnect|enable|disable|auth|logout] · Manage MCP servers"),
      run: manageServers,
    }),
  ];
}

async function askAside(chat: Chat, question: string): Promise<void> {
  if (!question) throw new Error(t("/btw needs a question, as in: /btw what does that flag do?"));
  await chat.act("btw.ask", { question });
}

function inspect(chat: Chat, target: string): void {
  const runs = chat.plugin("subagent").peek()?.runs ?? [];
  const run = runs.find(({ number, runId }) => [`${number}`, `#${number}`, runId].includes(target));
  if (target && !run) throw new Error(t("There is no subagent {target}", { target }));
  panelOf(chat).value = { name: "fleet", selected: run?.number };
}

async function manageServers(chat: Chat, order: string): Promise<void> {
  if (/^(panel)?$/i.test(order)) panelOf(chat).value = { name: "mcp" };
  else if (/^setup$/i.test(order)) go("/settings/mcp");
  else await chat.prompt(`/mcp ${order}`);
}
