import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Suite } from "./suite.ts";

interface Named {
  name: string;
  description?: string;
}

/** The plugins' slash commands. Pi cannot take one back, so each looks up what it is now. */
export class Commands {
  readonly #pi: ExtensionAPI;
  readonly #suite: Suite;
  readonly #registered = new Map<string, string | undefined>();
  /** Those of the views, which outrank the engine's. */
  #onScreen: string[] = [];

  constructor(pi: ExtensionAPI, suite: Suite) {
    this.#pi = pi;
    this.#suite = suite;
  }

  offer(commands: Named[], from: "screen" | "engine"): void {
    if (from === "screen") this.#onScreen = commands.map(({ name }) => name);
    for (const { name, description } of commands) {
      if (from === "engine" && this.#onScreen.includes(name)) continue;
      if (this.#registered.has(name) && this.#registered.get(name) === description) continue;
      this.#registered.set(name, description);
      this.#pi.registerCommand(name, { description, handler: (typed) => this.#run(name, typed.trim()) });
    }
  }

  async #run(name: string, typed: string): Promise<void> {
    const command = { name, arguments: typed };
    this.#suite.tellChoices();
    if (this.#onScreen.includes(name)) this.#suite.child().tell({ command });
    else await this.#suite.call("command", command);
  }
}
