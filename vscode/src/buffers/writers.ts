import { z } from "zod";

/** How long a writer's request is held, which must be less than it waits. */
const holdMs = 20_000;
/** How long a writer gets to pause, and to ask again once it has been answered. */
const pauseMs = 300;
const returnMs = 1000;
/** How long after its end a write may yet come to light. */
export const lingerMs = 5000;

export const writer = z.object({
  id: z.string(),
  /** When it began, in Unix milliseconds. */
  since: z.number(),
  /** It may write any file without a word. */
  unannounced: z.boolean(),
  paused: z.boolean(),
  /** The processes that it has paused. Those of a tool are the agent's servers. */
  pids: z.array(z.number()).nullish(),
});
type Writer = z.output<typeof writer>;

export interface Pause {
  /** Every writer has answered in time. */
  complete: boolean;
  pids: number[];
  resume(): void;
}

/** The agents' calls and commands that may write files. Each keeps a request open, which asks whether to pause. */
export class Writers {
  readonly #running = new Map<string, Writer>();
  readonly #ended = new Set<Writer>();
  readonly #pauses = new Set<object>();
  readonly #waiting = new Set<() => void>();
  readonly #onEnd: () => void;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  /** Those that run, or have just ended. */
  get recent(): Writer[] {
    return [...this.#running.values(), ...this.#ended];
  }

  /** Answers once a writer is to pause or to go on. Hanging up is its end. */
  async shouldPause(writer: Writer, gone: AbortSignal): Promise<boolean> {
    this.#running.set(writer.id, writer);
    gone.addEventListener("abort", this.#wake);
    this.#wake();
    const isWanted = (): boolean => this.#pauses.size > 0;
    await this.#until(() => gone.aborted || writer.paused !== isWanted(), holdMs);
    writer.paused &&= isWanted();
    if (gone.aborted) this.#end(writer);
    else setTimeout(() => this.#end(writer), returnMs);
    return isWanted();
  }

  /** Stops the commands until all who have asked for that let them go on. */
  async pause(): Promise<Pause> {
    const ticket = {};
    this.#pauses.add(ticket);
    this.#wake();
    const complete = await this.#until(() => [...this.#running.values()].every(({ paused }) => paused), pauseMs);
    const resume = (): void => {
      this.#pauses.delete(ticket);
      this.#wake();
    };
    return { complete, pids: [...this.#running.values()].flatMap(({ pids }) => pids ?? []), resume };
  }

  #end(writer: Writer): void {
    if (this.#running.get(writer.id) !== writer) return; // it has asked again
    this.#running.delete(writer.id);
    this.#ended.add(writer);
    setTimeout(() => this.#ended.delete(writer), lingerMs);
    this.#wake();
    this.#onEnd();
  }

  readonly #wake = (): void => this.#waiting.forEach((check) => check());

  async #until(holds: () => boolean, patienceMs: number): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const timer = setTimeout(resolve, patienceMs);
    const check = (): void => {
      if (holds()) resolve(undefined);
    };
    this.#waiting.add(check);
    check();
    await promise;
    clearTimeout(timer);
    this.#waiting.delete(check);
    return holds();
  }
}
