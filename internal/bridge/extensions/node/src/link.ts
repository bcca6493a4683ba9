// The line to Go: JSON, one message a line. Either side calls the other, and can cancel its call.
import { AsyncLocalStorage } from "node:async_hooks";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";

/** Starts each of our lines, since a program that an extension starts may print to the same pipe. */
const mark = "\x1earchimedes\x1e";
const write = process.stdout.write.bind(process.stdout);

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: string;
  cancel?: number;
  /** A piece of the result of the call with this id, or the name of the extension that now works on it. */
  of?: number;
  item?: unknown;
  extension?: string;
}

/** On whose behalf some code runs. Timers and promises inherit it. */
export interface Origin {
  call?: number;
  signal?: AbortSignal;
  extension?: string;
  /** That of a subagent, for its calls. */
  cwd?: string;
}

export type Method = (params: never, progress: (item: unknown) => void) => unknown;

export const origins = new AsyncLocalStorage<Origin>();
const awaited = new Map<number, PromiseWithResolvers<unknown>>();
const served = new Map<number, AbortController>();
let lastId = 0;

export function origin(): Origin {
  return origins.getStore() ?? {};
}

function send(message: Message): void {
  write(`${mark}${JSON.stringify(message)}\n`);
}

export function tell(method: string, params?: unknown): void {
  send({ method, params });
}

export async function call<Result>(method: string, params?: unknown, signal?: AbortSignal): Promise<Result> {
  signal?.throwIfAborted();
  const id = ++lastId;
  const reply = Promise.withResolvers<unknown>();
  const cancel = (): void => send({ cancel: id });
  send({ id, method, params });
  awaited.set(id, reply);
  signal?.addEventListener("abort", cancel);
  try {
    return (await reply.promise) as Result;
  } finally {
    signal?.removeEventListener("abort", cancel);
    awaited.delete(id);
  }
}

/** Runs an extension's code. Go hears whose it is first, so that it can name one that never returns. */
export function within<Result>(extension: string | undefined, work: () => Result): Result {
  const outer = origin();
  if (outer.call !== undefined && served.has(outer.call)) send({ of: outer.call, extension });
  return origins.run({ ...outer, extension }, work);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** beforeReply sends what Go must know by the time that it has the result. */
export function serve(methods: Record<string, Method>, beforeReply: () => unknown): void {
  async function answer({ id, method = "", params }: Message): Promise<void> {
    const running = new AbortController();
    if (id) served.set(id, running);
    try {
      const run = (): unknown => methods[method]?.(params as never, (item) => send({ of: id, item }));
      const result = await origins.run({ call: id, signal: running.signal }, run);
      if (!id) return;
      await beforeReply();
      send({ id, result });
    } catch (error) {
      if (!id) throw error;
      send({ id, error: messageOf(error) || "it failed without a reason" });
    } finally {
      if (id) served.delete(id);
    }
  }

  const input = takeStdin();
  readLines(input, (line) => {
    const message = JSON.parse(line) as Message;
    if (message.cancel) served.get(message.cancel)?.abort();
    else if (message.method) void answer(message);
    else if (message.error) awaited.get(message.id ?? 0)?.reject(new Error(message.error));
    else awaited.get(message.id ?? 0)?.resolve(message.result);
  });
  input.on("close", () => process.exit()); // an extension's timers would keep Node alive
}

/** Leaves an empty stdin behind, or a program that inherits it would swallow Go's messages. Windows has no way to. */
function takeStdin(): Readable {
  if (process.platform === "win32") return process.stdin;
  const fd = openSync("/dev/fd/0", constants.O_RDONLY | constants.O_NONBLOCK);
  closeSync(0);
  openSync("/dev/null", "r"); // it gets the lowest free number
  return new Socket({ fd, readable: true, writable: false });
}

/** Splits at LF alone. The readline of newer Nodes also splits at U+2028 and U+2029, which JSON does not escape. */
function readLines(input: Readable, onLine: (line: string) => void): void {
  let begun = "";
  input.setEncoding("utf8").on("data", (chunk: string) => {
    const pieces = chunk.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      const line = begun + piece;
      begun = "";
      onLine(line);
    }
    begun += rest;
  });
}
