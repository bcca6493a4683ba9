import {
  createLocalBashOperations,
  ExtensionRunner,
  type BashOperations,
  type ExtensionAPI,
} from "@earendil-works/pi-coding-agent";
import { StringDecoder } from "node:string_decoder";
import type { Plugins } from "./plugins.ts";

const patienceMs = 60_000;
const withheld = "\n[The rest of the output is withheld: Archimedes, which masks the secrets in it, has stopped.]\n";

/**
 * Masks the output of the person's `!` commands, whichever extension runs them. Pi gives such a command to the first
 * handler that takes it, so one of ours would keep it from those after it. This wraps Pi's call of them all instead.
 */
export function maskUserCommands(pi: ExtensionAPI, plugins: Plugins): void {
  const runner = ExtensionRunner.prototype;
  let restore: (() => void) | undefined;
  pi.on("session_start", () => {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it is called with its runner
    const emit = runner.emitUserBash;
    restore ??= () => (runner.emitUserBash = emit);
    runner.emitUserBash = async function (event) {
      const taken = await emit.call(this, event);
      if (!plugins.ready || taken?.result) return taken;
      const shell = taken?.operations ?? createLocalBashOperations({ shellPath: pi.getSettings().shellPath });
      return { operations: masked(plugins, shell) };
    };
  });
  pi.on("session_shutdown", () => {
    restore?.();
    restore = undefined;
  });
}

/** A shell whose output the child masks before Pi shows, cuts or saves it. */
export function masked(plugins: Plugins, shell: BashOperations): BashOperations {
  return {
    async exec(command, cwd, options) {
      if (!plugins.ready) return shell.exec(command, cwd, options);
      await plugins.call("loadSecrets", command, options.signal).catch((error: unknown) => {
        if (!options.signal?.aborted) throw error; // the shell reports an abort in Pi's words
      });
      const output = new MaskedOutput(plugins, (text) => options.onData(Buffer.from(text)));
      try {
        return await shell.exec(command, cwd, { ...options, onData: (data) => output.write(data) });
      } finally {
        await output.end();
      }
    },
  };
}

/** Has one piece with the child at a time, and gathers what comes meanwhile. */
class MaskedOutput {
  readonly #plugins: Plugins;
  readonly #show: (text: string) => void;
  readonly #decoder = new StringDecoder();
  #waiting: string[] = [];
  /** An end that may be the start of a secret. */
  #held = "";
  #work = Promise.resolve();
  #failed = false;

  constructor(plugins: Plugins, show: (text: string) => void) {
    this.#plugins = plugins;
    this.#show = show;
  }

  write(data: Buffer): void {
    if (this.#waiting.push(this.#decoder.write(data)) === 1) this.#work = this.#work.then(() => this.#flush(false));
  }

  async end(): Promise<void> {
    await this.#work;
    this.#waiting.push(this.#decoder.end());
    await this.#flush(true);
  }

  async #flush(final: boolean): Promise<void> {
    const text = this.#held + this.#waiting.join("");
    this.#waiting = [];
    if (this.#failed || text === "") return;
    try {
      const masked = await this.#plugins.call("mask", { text, final }, AbortSignal.timeout(patienceMs));
      this.#held = masked.held;
      if (masked.text) this.#show(masked.text);
    } catch {
      this.#failed = true;
      this.#show(withheld);
    }
  }
}
