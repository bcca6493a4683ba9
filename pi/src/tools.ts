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
  /** The ids of the calls that were vetted for the sandbox. */
  readonly #confined = new Set<string>();
  /** The parameters of the bash that was registered here, by which it is known again. */
  #ownParameters?: unknown;
  readonly #registered = new Set<string>();
  #offered = false;

  constructor(pi: ExtensionAPI, plugins: Plugins) {
    this.#pi = pi;
    this.#plugins = plugins;
  }

  /** Another extension's bash may run its commands on another machine, or in a sandbox of its own. */
  get #foreignBash(): boolean {
    const bash = this.#pi.getAllTools().find(({ name }) => name === "bash");
    return bash !== undefined && bash.sourceInfo.source !== "builtin" && bash.parameters !== this.#ownParameters;
  }

  /** The model's commands cannot be handed to the child. */
  get foreignShell(): boolean {
    const missed = this.#offered && this.#ownParameters === undefined;
    return this.#pi.getActiveTools().includes("bash") && (this.#foreignBash || missed);
  }

  confine(callId: string): void {
    this.#confined.add(callId);
  }

  offer(next: guest.Offer, last: guest.Offer | undefined, ctx: ExtensionContext): void {
    const pi = this.#pi;
    const known = new Map(last?.tools.map((tool) => [tool.name, JSON.stringify(tool)]));
    const taken = new Set(pi.getAllTools().map(({ name }) => name));
    for (const tool of next.tools) {
      // Another extension's tool keeps its name, whichever was loaded first.
      if (!taken.has(tool.name)) this.#registered.add(tool.name);
      if (this.#registered.has(tool.name) && known.get(tool.name) !== JSON.stringify(tool))
        pi.registerTool(this.#define(tool));
      known.delete(tool.name);
    }
    // Pi cannot take a tool back.
    for (const gone of last?.tools.filter(({ name }) => known.has(name) && this.#registered.has(name)) ?? [])
      pi.registerTool({ ...this.#define(gone), exposure: "hidden" });
    const forBash = (offer?: guest.Offer): string => JSON.stringify([offer?.variants ?? [], offer?.withheldKeys ?? []]);
    if (!last || forBash(next) !== forBash(last)) this.#extendBash(next, ctx);
    this.#offered = true;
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

  /** The child runs the calls for the sandbox, and those with a variant. Another extension's bash is left alone. */
  #extendBash({ variants: offered, withheldKeys }: guest.Offer, { cwd }: ExtensionContext): void {
    const pi = this.#pi;
    if (!pi.getActiveTools().includes("bash") || this.#foreignBash) return;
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
    const execute: typeof bash.execute = (id, args, signal, onUpdate, ctx) => {
      const isVariant = variants.some(({ parameter }) => (args as Record<string, unknown>)[parameter] === true);
      if (!this.#confined.delete(id) && !isVariant) return bash.execute(id, args, signal, onUpdate, ctx);
      const result = this.#run({ id, name: "bash", args }, signal, onUpdate as (partial: Result) => void);
      return result as ReturnType<typeof bash.execute>;
    };
    const parameters = { ...bash.parameters, properties: { ...bash.parameters.properties, ...added } };
    this.#ownParameters = parameters;
    pi.registerTool({ ...bash, parameters, execute });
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
