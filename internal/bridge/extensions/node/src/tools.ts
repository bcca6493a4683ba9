// The extensions' tools, and their say in which tools the model has and in its calls.
import type { AgentTool, AgentToolCallOutcome, AgentToolResult } from "@earendil-works/pi-agent-core";
import type { ToolCall } from "@earendil-works/pi-ai";
import type { RegisteredTool, ToolDefinition, ToolInfo } from "@earendil-works/pi-coding-agent";
import type { extensions as wire } from "../../../../../web/src/wire/types.gen";
import { unsupported } from "./faults.ts";
import { ai, pi } from "./kit.ts";
import { call, origin, origins, within } from "./link.ts";
import { blocksOf } from "./outgoing.ts";
import type { Session } from "./session.ts";

function startsActive({ exposure = "direct", defaultActive }: ToolDefinition): boolean {
  return (exposure === "direct" || exposure === "model-only") && defaultActive !== false;
}

/** Runs a subagent's call in the subagent's directory. */
export function inDirectory<Result>(cwd: string | undefined, work: () => Result): Result {
  return origins.run({ ...origin(), cwd }, work);
}

export class Tools {
  readonly #session: Session;
  readonly #chosen = new Map<string, boolean>();
  #nested = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  #own(): RegisteredTool[] {
    return this.#session.runner.getAllRegisteredTools();
  }

  #find(name: string): RegisteredTool | undefined {
    return this.#own().find(({ definition }) => definition.name === name);
  }

  offered(nameOf: (path: string) => string): wire.Tool[] {
    return this.#own().map(({ definition, sourceInfo }) => ({
      name: definition.name,
      description: definition.description,
      parameters: definition.parameters,
      guidelines: definition.promptGuidelines ?? [],
      readOnly: definition.annotations?.readOnlyHint === true,
      extension: nameOf(sourceInfo.path),
    }));
  }

  switches(): Record<string, boolean> {
    const off = this.#own().filter(({ definition }) => !startsActive(definition));
    return Object.fromEntries([...off.map(({ definition }) => [definition.name, false] as const), ...this.#chosen]);
  }

  all(): ToolInfo[] {
    const all = new Map<string, ToolInfo>();
    for (const tool of this.#session.mirror.offering.tools) {
      const sourceInfo = pi.createSyntheticSourceInfo(`builtin:${tool.name}`, { source: "builtin" });
      all.set(tool.name, { ...(tool as ToolInfo), exposure: "direct", sourceInfo });
    }
    for (const { definition, sourceInfo } of this.#own()) {
      const { name, description, parameters, promptGuidelines, annotations, namespace } = definition;
      const exposure = definition.exposure ?? "direct";
      all.set(name, { name, description, parameters, promptGuidelines, annotations, namespace, exposure, sourceInfo });
    }
    return [...all.values()];
  }

  /** A tool that Go has yet to hear of is about to be active. */
  active(): string[] {
    const { tools, active } = this.#session.mirror.offering;
    const switches = this.switches();
    return this.all()
      .map(({ name }) => name)
      .filter((name) => switches[name] ?? (active.includes(name) || !tools.some((tool) => tool.name === name)));
  }

  activate(names: string[]): void {
    for (const { name } of this.all()) this.#chosen.set(name, names.includes(name));
    this.#session.changed();
  }

  /** Validates the arguments for a tool of ours, and then has the handlers of "tool_call" see any call. */
  check({ id, name, args, cwd, own }: wire.Call): Promise<wire.Checked> {
    return inDirectory(cwd, async () => {
      const definition = own ? this.#find(name)?.definition : undefined;
      const before = JSON.stringify(args); // prepareArguments may change them in place
      let input = args;
      if (definition) {
        const prepared = (definition.prepareArguments?.(args) ?? args) as ToolCall["arguments"];
        try {
          input = ai.validateToolArguments(definition, { type: "toolCall", id, name, arguments: prepared });
        } catch (error) {
          return { block: true, reason: (error as Error).message };
        }
      }
      const event = {
        type: "tool_call",
        toolName: name,
        toolCallId: id,
        input: input as Record<string, unknown>,
      } as const;
      const verdict = await this.#session.runner.emitToolCall(event);
      return { ...verdict, args: JSON.stringify(event.input) === before ? undefined : event.input };
    });
  }

  async run({ id, name, args, cwd }: wire.Call, progress: (partial: unknown) => void): Promise<unknown> {
    const registered = this.#find(name);
    if (!registered) throw new Error(`no extension has the tool ${name} any more`);
    const { runner, loaded } = this.#session;
    const tool = pi.wrapRegisteredTool(registered, runner);
    const tidy = (result?: AgentToolResult<unknown>): unknown => ({ ...result, content: blocksOf(result?.content) });
    const execute = (): Promise<AgentToolResult<unknown>> =>
      tool.execute(id, args, origin().signal, (partial) => progress(tidy(partial)));
    return tidy(await inDirectory(cwd, () => within(loaded.nameOf(registered.sourceInfo.path), execute)));
  }

  callable(): AgentTool[] {
    const active = this.active();
    return this.all()
      .filter(({ name, exposure }) => active.includes(name) && exposure !== "model-only")
      .map((tool) => ({ ...tool, label: tool.name, execute: () => unsupported("ctx.tools[].execute") }));
  }

  /** Go runs it, so that the gate judges it. */
  async runNested(callerId: string, name: string, args: unknown, signal?: AbortSignal): Promise<AgentToolCallOutcome> {
    const id = `${callerId}/${++this.#nested}`;
    const result = await call<AgentToolResult<unknown>>("runTool", { id, name, args } satisfies wire.Call, signal);
    const toolCall: ToolCall = { type: "toolCall", id, name, arguments: args as ToolCall["arguments"] };
    return { toolCall, result, isError: result.isError === true };
  }
}
