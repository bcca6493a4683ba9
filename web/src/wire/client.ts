import { signal } from "@preact/signals";
import type { EditorMethods, EditorStreams } from "../editor/protocol";
import { fromGo, t } from "../i18n";
import type { calls, Methods as GoMethods, Streams as GoStreams } from "./types.gen";

type Methods = GoMethods & EditorMethods;
type Streams = GoStreams & EditorStreams;

/** The page is a view of VS Code's. Only there are the methods `editor.*` served. */
export const inEditor = "acquireVsCodeApi" in globalThis;

/** What differs between Studio's homes. */
export interface Home {
  /** Sends to Go. The home hands what comes back to `receive`, and reports the line's state to `setLine`. */
  post(request: calls.Request): void;
  openExternal(url: string): void;
  /** Shows a route, here or in the view that it belongs to. */
  go(path: string, replace: boolean): void;
  entitle(title: string): void;
}

/** A failed call. Go gives a code to those that a page must tell apart. */
export class CallError extends Error {
  readonly code: string | undefined;

  constructor({ message, code, parts }: calls.Error) {
    super(parts ? fromGo(parts) : message);
    this.code = code;
  }
}

interface OpenCall {
  request: calls.Request;
  /** Is made again after a lost connection, instead of failing. */
  lasting: boolean;
  hear(reply: calls.Reply): void;
}

export type LineState = "connecting" | "open" | "lost" | "refused";

export const line = signal<LineState>("connecting");

let home: Home;
let lastId = 0;
const open = new Map<number, OpenCall>();
const lost = (): calls.Error => ({ code: "lost", message: t("the connection to Archimedes is lost") });

export function settleIn(chosen: Home): void {
  home = chosen;
}

export function openExternal(url: string): void {
  if (/^(https?|mailto):/i.test(url)) home.openExternal(url);
}

export function go(path: string, { replace = false } = {}): void {
  home.go(path, replace);
}

/** Names the page's tab. */
export function entitle(title: string): void {
  home.entitle(title);
}

export function receive(reply: calls.Reply): void {
  const call = open.get(reply.id);
  if (reply.item === undefined) open.delete(reply.id);
  call?.hear(reply);
}

export function setLine(state: LineState): void {
  const begun = [...open]; // those that hear of the new state post their own calls
  line.value = state;
  for (const [id, call] of begun) {
    if (state === "open") home.post(call.request);
    else if (!call.lasting) receive({ id, error: lost() });
  }
}

/** Returns what cancels the call. */
function begin(method: string, params: unknown, lasting: boolean, hear: OpenCall["hear"]): () => void {
  const request = { id: ++lastId, method, params };
  open.set(request.id, { request, lasting, hear });
  if (line.peek() === "open" || method.startsWith("editor.")) home.post(request);
  else if (line.peek() !== "connecting" && !lasting) receive({ id: request.id, error: lost() });
  return () => {
    if (open.delete(request.id) && line.peek() === "open") home.post({ id: request.id });
  };
}

function run(method: string, params: unknown, abort?: AbortSignal, onItem?: (item: never) => void): Promise<unknown> {
  return new Promise((resolve, reject) => {
    abort?.throwIfAborted();
    const cancel = begin(method, params, false, ({ item, result, error }) => {
      if (item !== undefined) onItem?.(item as never);
      else if (error) reject(new CallError(error));
      else resolve(result);
    });
    abort?.addEventListener("abort", () => {
      cancel();
      reject(abort.reason as Error);
    });
  });
}

export function call<M extends keyof Methods>(
  method: M,
  params: Methods[M]["params"],
  abort?: AbortSignal,
): Promise<Methods[M]["result"]> {
  return run(method, params, abort);
}

/** Runs a stream once, to its end. */
export async function stream<S extends keyof Streams>(
  method: S,
  params: Streams[S]["params"],
  onItem: (item: Streams[S]["item"]) => void,
  abort?: AbortSignal,
): Promise<void> {
  await run(method, params, abort, onItem);
}

/** Follows a stream, which starts over after a lost connection. Returns what ends it. */
export function watch<S extends keyof Streams>(
  method: S,
  params: Streams[S]["params"],
  onItem: (item: Streams[S]["item"]) => void,
  onError?: (error: CallError) => void,
): () => void {
  return begin(method, params, true, ({ item, error }) => {
    if (item !== undefined) onItem(item as Streams[S]["item"]);
    else if (error) onError?.(new CallError(error));
  });
}
