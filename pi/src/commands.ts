import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Plugins } from "./plugins.ts";

interface Named {
  name: string;
  description?: string;
}

/** The plugins' slash commands. Pi cannot take one back, so each looks up what it is now. */
export class Commands {
  readonly #pi: ExtensionAPI;
  readonly #plugins: Plugins;
  readonly #registered = new Set<string>();
  /** Those of the views, which outrank the engine's. */
  #onScreen: string[] = [];

  constructor(pi: ExtensionAPI, plugins: Plugins) {
    this.#pi = pi;
    this.#plugins = plugins;
  }

  /** One whose name a template or another extension has gets a prefix, or Pi would hide that or number both. */
  offer(commands: Named[], from: "screen" | "engine"): void {
    if (from === "screen") this.#onScreen = commands.map(({ name }) => name);
    const fresh = commands.filter(({ name }) => !this.#registered.has(name));
    const taken = fresh.length > 0 ? this.#pi.getCommands() : [];
    for (const command of fresh)
      this.register(this.#pi, command, taken.some(({ name }) => name === command.name) ? "archimedes-" : "");
  }

  register(owner: ExtensionAPI, { name, description }: Named, prefix = ""): void {
    if (this.#registered.has(name)) return;
    this.#registered.add(name);
    owner.registerCommand(prefix + name, { description, handler: (typed) => this.#run(name, typed.trim()) });
  }

  async #run(name: string, typed: string): Promise<void> {
    const command = { name, arguments: typed };
    this.#plugins.tellChoices();
    if (this.#onScreen.includes(name)) this.#plugins.child().tell({ command });
    else await this.#plugins.call("command", command);
  }
}
