// The messages that extensions send to the model.
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { extensions as wire, llm } from "../../../../../web/src/wire/types.gen";
import { allowed } from "./faults.ts";
import { call, tell } from "./link.ts";
import type { Session } from "./session.ts";

type Custom = Parameters<ExtensionAPI["sendMessage"]>;
type User = Parameters<ExtensionAPI["sendUserMessage"]>;

export function blocksOf(content: User[0] | null | undefined): (TextContent | ImageContent)[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
}

export function customMessage({ customType, content, display, details }: Custom[0]): llm.Message {
  return { role: "custom", customType, content: blocksOf(content), display, details, timestamp: Date.now() };
}

export class Outgoing {
  readonly #session: Session;
  readonly #forNextRun: llm.Message[] = [];
  /** Messages of the user's kind that the handlers of "input" have yet to see. */
  readonly #screened = new Set<Promise<unknown>>();

  constructor(session: Session) {
    this.#session = session;
  }

  custom(...[sent, { deliverAs, triggerTurn } = {}]: Custom): void {
    const message = customMessage(sent);
    if (!allowed("changes")) return;
    if (deliverAs === "nextTurn") {
      this.#forNextRun.push(message);
      return;
    }
    const { idle } = this.#session.mirror.state;
    const asks = triggerTurn ?? !idle;
    this.#send({ message, delivery: asks ? (deliverAs ?? "steer") : undefined });
  }

  async user(...[content, { deliverAs, expandPromptTemplates } = {}]: User): Promise<void> {
    if (!allowed("changes")) return;
    const blocks = blocksOf(content);
    let text = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    let images = blocks.filter((block) => block.type === "image");
    const { runner, mirror } = this.#session;
    if (expandPromptTemplates) {
      await call("do", { type: "prompt", message: text, images, streamingBehavior: deliverAs ?? "followUp" });
      return;
    }
    if (runner.hasHandlers("input")) {
      const screening = runner.emitInput(text, images, "extension", mirror.state.idle ? undefined : deliverAs);
      this.#screened.add(screening);
      const verdict = await screening.finally(() => this.#screened.delete(screening));
      if (verdict.action === "handled") return;
      if (verdict.action === "transform") [text, images] = [verdict.text, verdict.images ?? images];
    }
    const message: llm.Message = { role: "user", content: [{ type: "text", text }, ...images], timestamp: Date.now() };
    this.#send({ message, delivery: deliverAs ?? "followUp" });
  }

  #send(sent: wire.Sent): void {
    tell("send", sent);
    if (sent.delivery) this.#session.mirror.state.idle = false;
  }

  takeForNextRun(): llm.Message[] {
    return this.#forNextRun.splice(0);
  }

  /** Lets a run see a handler's message before it settles. It does not wait for a handler that asks the person. */
  async sent(): Promise<void> {
    if (this.#screened.size > 0) await new Promise(setImmediate);
  }
}
