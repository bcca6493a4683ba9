import { createLocalBashOperations, type BashOperations } from "@earendil-works/pi-coding-agent";
import { StringDecoder } from "node:string_decoder";
import type { Plugins } from "./plugins.ts";

const patienceMs = 60_000;
const withheld = "\n[The rest of the output is withheld: Archimedes, which masks the secrets in it, has stopped.]\n";

/** Pi's local shell, whose output the child masks before Pi shows, cuts or saves it. */
export function maskedShell(plugins: Plugins, shellPath: string | undefined): BashOperations {
  const local = createLocalBashOperations({ shellPath });
  return {
    async exec(command, cwd, options) {
      if (!plugins.ready) return local.exec(command, cwd, options);
      await plugins.call("loadSecrets", command, options.signal).catch((error: unknown) => {
        if (!options.signal?.aborted) throw error; // the shell reports an abort in Pi's words
      });
      const output = new MaskedOutput(plugins, (text) => options.onData(Buffer.from(text)));
      try {
        return await local.exec(command, cwd, { ...options, onData: (data) => output.write(data) });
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
