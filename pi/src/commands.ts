import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { pi as wire } from "../../web/src/wire/types.gen";
import { underStudio } from "./child.ts";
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
  /** That of the last command. No other context can move in the tree. */
  #context?: ExtensionCommandContext;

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
    owner.registerCommand(prefix + name, { description, handler: (typed, ctx) => this.#run(name, typed.trim(), ctx) });
  }

  async move({ id, entryId }: wire.Move): Promise<wire.Moved> {
    const ctx = this.#context;
    if (!ctx) return { id, error: "inside Pi, only a slash command can move in the tree" };
    try {
      const from = ctx.sessionManager.getLeafId();
      const { cancelled } = await ctx.navigateTree(entryId);
      if (cancelled) return { id, cancelled };
      this.#pi.appendEntry("archimedes.move", { version: 1, from });
      if (underStudio) ctx.ui.setStatus("archimedes-moved", entryId);
      return { id };
    } catch (error) {
      return { id, error: (error as Error).message };
    }
  }

  async #run(name: string, typed: string, ctx: ExtensionCommandContext): Promise<void> {
    this.#context = ctx;
    const command = { name, arguments: typed };
    this.#plugins.tellChoices();
    if (this.#onScreen.includes(name)) this.#plugins.child().tell({ command });
    else await this.#plugins.call("command", command);
  }
}
