import type { AssistantMessage } from "@earendil-works/pi-ai";
import {
  createBashToolDefinition,
  createLocalBashOperations,
  type ExtensionAPI,
  type ExtensionContext,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { guest, pi as wire } from "../../web/src/wire/types.gen";
import { masked } from "./masking.ts";
import type { Plugins } from "./plugins.ts";

type Result = Awaited<ReturnType<ToolDefinition["execute"]>>;

/** Pi goes on with the arguments as they are if the child takes longer to repair them. */
const repairPatienceMs = 2000;

/** The plugins' tools, which Pi declares and the child runs. */
export class Tools {
  readonly #pi: ExtensionAPI;
  readonly #plugins: Plugins;
  /** For the calls of the latest reply, by their tools and arguments. Pi wants them at once. */
  readonly #repairs = new Map<string, unknown>();
  #extended = false;

  constructor(pi: ExtensionAPI, plugins: Plugins) {
    this.#pi = pi;
    this.#plugins = plugins;
  }

  /** Another extension's bash may run its commands on another machine, or in a sandbox. */
  get #foreignBash(): boolean {
    const source = this.#pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source ?? "builtin";
    return source !== "builtin" && !this.#extended;
  }

  offer(next: guest.Offer, last: guest.Offer | undefined, ctx: ExtensionContext): void {
    const pi = this.#pi;
    const known = new Map(last?.tools.map((tool) => [tool.name, JSON.stringify(tool)]));
    for (const tool of next.tools) {
      if (known.get(tool.name) !== JSON.stringify(tool)) pi.registerTool(this.#define(tool));
      known.delete(tool.name);
    }
    // Pi cannot take a tool back.
    for (const gone of last?.tools.filter(({ name }) => known.has(name)) ?? [])
      pi.registerTool({ ...this.#define(gone), exposure: "hidden" });
    const forBash = (offer?: guest.Offer): string => JSON.stringify([offer?.variants ?? [], offer?.withheldKeys ?? []]);
    if (!last || forBash(next) !== forBash(last)) this.#extendBash(next, ctx);
  }

  async repair({ content }: AssistantMessage): Promise<void> {
    this.#repairs.clear();
    const patience = AbortSignal.timeout(repairPatienceMs);
    for (const block of content) {
      if (block.type !== "toolCall" || !this.#plugins.offer?.tools.some(({ name }) => name === block.name)) continue;
      const { id, name, arguments: args } = block;
      const outcome = await this.#plugins
        .call("prepare", { id, name, args }, patience)
        .catch((error: unknown) => error);
      if (!patience.aborted) this.#repairs.set(name + JSON.stringify(args), outcome);
    }
  }

  #define({ name, description, parameters, guidance, mutates }: guest.OfferedTool): ToolDefinition {
    return {
      name,
      label: name,
      description,
      parameters: parameters as ToolDefinition["parameters"],
      promptGuidelines: guidance ? [guidance] : undefined,
      executionMode: mutates ? "sequential" : undefined,
      prepareArguments: (args) => {
        const repaired = this.#repairs.get(name + JSON.stringify(args)) ?? args;
        if (repaired instanceof Error) throw repaired;
        return repaired;
      },
      execute: (id, args, signal, onUpdate) => this.#run({ id, name, args }, signal, onUpdate),
    };
  }

  /** Pi's bash stays Pi's, but for the secrets and the calls that pick a variant. Another extension's is left alone. */
  #extendBash({ variants: offered, withheldKeys }: guest.Offer, { cwd }: ExtensionContext): void {
    const pi = this.#pi;
    if (!pi.getActiveTools().includes("bash") || this.#foreignBash) return;
    this.#extended = true;
    const variants = offered.filter(({ tool }) => tool === "bash");
    const { shellPath, shellCommandPrefix: commandPrefix } = pi.getSettings();
    const bash = createBashToolDefinition(cwd, {
      shellPath,
      commandPrefix,
      operations: masked(this.#plugins, createLocalBashOperations({ shellPath })),
      spawnHook: (spawn) => ({
        ...spawn,
        env: Object.fromEntries(Object.entries(spawn.env).filter(([name]) => !withheldKeys.includes(name))),
      }),
    });
    const added = Object.fromEntries(
      variants.map(({ parameter, description }) => [parameter, { type: "boolean", description }]),
    );
    const execute: typeof bash.execute = (id, args, signal, onUpdate, ctx) =>
      variants.some(({ parameter }) => (args as Record<string, unknown>)[parameter] === true)
        ? (this.#run({ id, name: "bash", args }, signal) as ReturnType<typeof bash.execute>)
        : bash.execute(id, args, signal, onUpdate, ctx);
    pi.registerTool({
      ...bash,
      parameters: { ...bash.parameters, properties: { ...bash.parameters.properties, ...added } },
      execute,
    });
  }

  async #run(call: wire.Call, signal?: AbortSignal, onUpdate?: (partial: Result) => void): Promise<Result> {
    let result: Result = { content: [], details: undefined };
    const hear = ({ final, ...outcome }: wire.Outcome): void => {
      result = outcome as Result;
      if (!final) onUpdate?.(result);
    };
    await this.#plugins.child().run(call, hear, signal);
    return result;
  }
}
