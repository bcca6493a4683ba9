import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { calls, pi, PiMethods, PiStreams } from "../../web/src/wire/types.gen";
import manifest from "../package.json";

/** How long the child gets to end its subagents and jobs. */
const graceMs = 3000;
const maxComplaint = 600;

/** These are for the child alone. Pi's commands would show them to the model. */
const privateVariables = ["PI_VSCODE_BRIDGE_TOKEN", "ARCHIMEDES_STUDIO_SOCKET"];

/** Pi runs this file again for each session. */
const kept = ((globalThis as { archimedesEnv?: NodeJS.ProcessEnv }).archimedesEnv ??= Object.fromEntries(
  privateVariables.map((name) => [name, process.env[name]]),
));
for (const name of privateVariables) Reflect.deleteProperty(process.env, name);

export const underStudio = Boolean(kept.ARCHIMEDES_STUDIO_SOCKET);

/** The package's own, that of a checkout, or else one on PATH. */
function program(): string {
  const name = process.platform === "win32" ? "archimedes.exe" : "archimedes";
  const beside = ["../bin", "../../bin"].map((dir) => join(import.meta.dirname, dir, name));
  return process.env.ARCHIMEDES_BIN ?? beside.find((path) => existsSync(path)) ?? name;
}

export interface Listener {
  order(order: pi.Order): void;
  /** Is not called after `stop`. */
  ended(why: string): void;
}

/** The process with the plugins. Nothing here waits for it, and it ends when its input does. */
export class Child {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<void>;
  readonly #open = new Map<number, (reply: calls.Reply) => void>();
  #lastId = 0;
  #stopped = false;
  #failure?: string;

  constructor(cwd: string, start: pi.Start, listener: Listener) {
    const path = program();
    const env = { ...process.env, ...kept };
    this.#process = spawn(path, ["inside-pi", "--package", manifest.version], { cwd, env, windowsHide: true });
    let [begun, complaint] = ["", ""];
    this.#process.stdin.on("error", () => undefined); // its end is reported
    this.#process.stderr.on(
      "data",
      (text: Buffer) => (complaint = (complaint + text.toString()).slice(0, maxComplaint)),
    );
    this.#process.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      // JSON may hold U+2028, at which readline would split.
      const [first = "", ...rest] = chunk.split("\n");
      const lines = [begun + first, ...rest];
      begun = lines.pop() ?? "";
      for (const line of lines) this.#receive(line, listener);
    });
    this.#process.on("error", () => (complaint = `${path} cannot be run: install it, or name it in ARCHIMEDES_BIN`));
    this.#closed = new Promise((resolve) => {
      this.#process.on("close", (code, signal) => {
        const message = (this.#failure = complaint.trim() || `it ended with ${signal ?? `code ${code ?? 0}`}`);
        if (!this.#stopped) listener.ended(message);
        for (const [id, hear] of this.#open) hear({ id, error: { message: `Archimedes has stopped: ${message}` } });
        resolve();
      });
    });
    this.#write(start);
  }

  tell(news: pi.News): void {
    this.#write({ news });
  }

  /** Gives up as soon as `abort` says so, whatever the child does. */
  call<M extends keyof PiMethods>(
    method: M,
    params: PiMethods[M]["params"],
    abort?: AbortSignal,
  ): Promise<PiMethods[M]["result"]> {
    return this.#begin(method, params, abort, 0);
  }

  /** After `abort`, a tool gets a moment to say what it has done. */
  async run(call: pi.Call, hear: (item: PiStreams["run"]["item"]) => void, abort?: AbortSignal): Promise<void> {
    await this.#begin("run", call, abort, graceMs, hear);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#process.stdin.end();
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), graceMs);
    await this.#closed;
    clearTimeout(timer);
  }

  #begin(
    method: string,
    params: unknown,
    abort: AbortSignal | undefined,
    patienceMs: number,
    onItem?: (item: never) => void,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#failure !== undefined) throw new Error(`Archimedes has stopped: ${this.#failure}`);
      abort?.throwIfAborted();
      const id = ++this.#lastId;
      const hear = ({ item, result, error }: calls.Reply): void => {
        if (item !== undefined) return onItem?.(item as never);
        this.#open.delete(id);
        abort?.removeEventListener("abort", cancel);
        if (error) reject(new Error(error.message));
        else resolve(result);
      };
      const cancel = (): void => {
        this.#write({ id });
        setTimeout(() => hear({ id, error: { message: "Archimedes was not waited for" } }), patienceMs).unref();
      };
      abort?.addEventListener("abort", cancel);
      this.#open.set(id, hear);
      this.#write({ id, method, params });
    });
  }

  #write(message: unknown): void {
    if (this.#process.stdin.writable) this.#process.stdin.write(JSON.stringify(message) + "\n");
  }

  #receive(line: string, listener: Listener): void {
    let message: calls.Reply | { order: pi.Order };
    try {
      message = Object(JSON.parse(line)) as typeof message;
    } catch {
      return; // a wrapper script's, perhaps
    }
    if ("order" in message) listener.order(message.order);
    else this.#open.get(message.id)?.(message);
  }
}
