import { randomUUID } from "node:crypto";
import { EventEmitter } from "vscode";
import { z } from "zod";
import type { PluginActions } from "../../../web/src/wire/types.gen";
import { t } from "../texts";

/** How long an agent's request for commands is held, which must be less than it waits. */
const holdMs = 20_000;

export const standing = z.object({
  /** It is empty in a chat. */
  terminalId: z.string(),
  sessionId: z.string(),
  sessionFile: z.string(),
  workDir: z.string(),
  status: z.enum(["idle", "running", "asking", "closed"]),
  /** The id of the gate's mode. */
  mode: z.string(),
  /** The JSON of the changed files. */
  changes: z.string(),
});
export type Standing = z.output<typeof standing>;

export interface Answer {
  data?: unknown;
  error?: string;
}

/** A session that runs in a terminal or a chat of this window, and takes the commands of any other client. */
export class Agent {
  standing: Standing = {
    terminalId: "",
    sessionId: "",
    sessionFile: "",
    workDir: "",
    status: "idle",
    mode: "",
    changes: "",
  };
  /** Its line broke without a word, as when it is killed. */
  lost = false;
  readonly #commands: object[] = [];
  readonly #waiting = new Map<string, (answer: Answer) => void>();
  #wake?: () => void;

  send(command: { type: string } & Record<string, unknown>): Promise<unknown> {
    const id = randomUUID();
    this.#commands.push({ ...command, id });
    this.#wake?.();
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ data, error }) => (error ? reject(new Error(error)) : resolve(data)));
      if (this.lost) this.hangUp();
    });
  }

  act<Name extends keyof PluginActions>(
    name: Name,
    data: PluginActions[Name]["params"],
  ): Promise<PluginActions[Name]["result"]> {
    const [plugin, action] = name.split(".");
    return this.send({ type: "plugin_action", plugin, action, data });
  }

  async takeCommands(gone: AbortSignal): Promise<object[]> {
    this.lost = false;
    if (this.#commands.length === 0) {
      const { promise, resolve } = Promise.withResolvers<undefined>();
      this.#wake = () => resolve(undefined);
      const timer = setTimeout(this.#wake, holdMs);
      gone.addEventListener("abort", this.#wake);
      await promise.finally(() => clearTimeout(timer));
    }
    if (gone.aborted) this.hangUp();
    return this.#commands.splice(0);
  }

  answer(id: string, answer: Answer): void {
    this.#waiting.get(id)?.(answer);
    this.#waiting.delete(id);
  }

  hangUp(): void {
    this.lost = true;
    this.#commands.length = 0;
    for (const id of this.#waiting.keys()) this.answer(id, { error: t("The session has been closed.") });
  }
}

/** The agents of this window. Each reports how it stands, and keeps a request for commands open. */
export class Agents {
  readonly #changes = new EventEmitter<Agent>();
  readonly onChange = this.#changes.event;
  readonly #byId = new Map<string, Agent>();

  get all(): Agent[] {
    return [...this.#byId.values()].filter(({ lost }) => !lost);
  }

  inSession(id: string): Agent | undefined {
    return this.all.findLast(({ standing }) => standing.sessionId === id);
  }

  report(id: string, now: Standing): void {
    const agent = this.#of(id);
    agent.standing = now;
    if (now.status === "closed") {
      agent.hangUp();
      this.#byId.delete(id);
    }
    this.#changes.fire(agent);
  }

  async takeCommands(id: string, gone: AbortSignal): Promise<object[]> {
    const agent = this.#of(id);
    const commands = await agent.takeCommands(gone);
    if (agent.lost) this.#changes.fire(agent);
    return commands;
  }

  answer(id: string, command: string, answer: Answer): void {
    this.#byId.get(id)?.answer(command, answer);
  }

  #of(id: string): Agent {
    const agent = this.#byId.get(id) ?? new Agent();
    this.#byId.set(id, agent);
    return agent;
  }
}
