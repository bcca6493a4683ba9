import type { AssistantMessage, Context } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { llm, relay as wire } from "../../web/src/wire/types.gen";
import type { Child } from "./child.ts";

/** Calls the models that only Pi can reach, for one child. */
export class ModelProxy {
  readonly #ctx: ExtensionContext;
  readonly #child: Child;
  readonly #running = new Map<number, AbortController>();

  constructor(ctx: ExtensionContext, child: Child) {
    this.#ctx = ctx;
    this.#child = child;
  }

  ask(request: wire.ModelRequest): void {
    const { id, provider, model } = request;
    const running = new AbortController();
    this.#running.set(id, running);
    this.#stream(request, running.signal)
      .catch((error: unknown) => {
        const reply: llm.Message = {
          role: "assistant",
          provider,
          model,
          content: [],
          stopReason: "error",
          errorMessage: String(error),
          timestamp: Date.now(),
        };
        this.#child.tell({ streamed: { id, reply } });
      })
      .finally(() => this.#running.delete(id));
  }

  abort(id: number): void {
    this.#running.get(id)?.abort();
  }

  abortAll(): void {
    this.#running.forEach((running) => running.abort());
  }

  async #stream(
    { id, provider, system, messages, tools, thinking, maxTokens, sessionId, ...request }: wire.ModelRequest,
    signal: AbortSignal,
  ): Promise<void> {
    const { modelRegistry } = this.#ctx;
    const model = modelRegistry.find(provider, request.model);
    if (!model) throw new Error(`Pi has no model ${provider}/${request.model}`);
    const context = { systemPrompt: system, messages, tools: tools.length > 0 ? tools : undefined } as Context;
    const reasoning = thinking === "off" ? undefined : thinking;
    const events = modelRegistry.streamSimple(model, context, { reasoning, maxTokens, sessionId, signal });
    for await (const event of events) {
      // Each event has the whole reply so far.
      if ("contentIndex" in event)
        this.#child.tell({ streamed: { id, delta: { ...event, partial: undefined } as object as llm.Delta } });
    }
    const reply: AssistantMessage = await events.result();
    const { isContextOverflow, isRetryableAssistantError } = await import("@earendil-works/pi-ai");
    const verdicts = {
      overflow: isContextOverflow(reply, model.contextWindow),
      retryable: isRetryableAssistantError(reply),
    };
    this.#child.tell({ streamed: { id, reply: reply as llm.Message, ...verdicts } });
  }
}
