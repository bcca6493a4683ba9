import { Disposable } from "vscode";
import type { Agent, Agents } from "./bridge/agents";
import { attempt } from "./notices";
import { chosen, onChange } from "./settings";

const loosestFirst = ["full", "ask", "edits", "plan"];
const ids: Record<string, string> = { FullAccess: "full", AskForEdits: "edits" };

/** Gives the sessions a stricter permission.mode at once. A looser one waits for a restart, as other settings do. */
export function tightenModes(agents: Agents): Disposable {
  const settings = new WeakMap<Agent, string | undefined>();
  const settingOf = ({ standing }: Agent): string | undefined => chosen("permission.mode", standing.workDir);
  const tighten = (agent: Agent): void => {
    const [was, now] = [settings.get(agent), settingOf(agent)];
    settings.set(agent, now);
    const wanted = ids[now ?? ""] ?? "ask";
    if (now !== was && loosestFirst.slice(0, loosestFirst.indexOf(wanted)).includes(agent.standing.mode))
      attempt(agent.send({ type: "plugin_action", plugin: "permission", action: "mode", data: wanted }));
  };
  return Disposable.from(
    agents.onChange((agent) => settings.has(agent) || settings.set(agent, settingOf(agent))),
    onChange(["permission.mode"], () => agents.all.forEach(tighten)),
  );
}
