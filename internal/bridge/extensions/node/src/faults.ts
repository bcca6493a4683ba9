// Keeps one extension's faults from the others and from the agent, and says whose they are.
import type { protocol } from "../../../../../web/src/wire/types.gen";
import { messageOf, origin, tell } from "./link.ts";

/** What an extension may do in a second. */
const limits = { notifications: 50, errors: 20, changes: 2000 };

type Deed = keyof typeof limits;

const counts = new Map<string, number>();
const flooders = new Set<string>();
let second = 0;

/** Counts a deed, and says whether it is within the limit. */
export function allowed(deed: Deed): boolean {
  const now = Math.floor(performance.now() / 1000);
  if (now !== second) counts.clear();
  second = now;
  const name = origin().extension ?? "extensions";
  const key = `${deed} ${name}`;
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  if (count <= limits[deed]) return true;
  if (!flooders.has(key)) {
    flooders.add(key);
    const error = `it makes more than ${limits[deed]} ${deed} a second, and the rest are dropped`;
    tell("failed", { extensionPath: name, event: "flood", error } satisfies protocol.PluginError);
  }
  return false;
}

export function report(event: string, error: unknown, extensionPath = origin().extension ?? "extensions"): void {
  if (!allowed("errors")) return;
  tell("failed", { extensionPath, event, error: messageOf(error) } satisfies protocol.PluginError);
}

/** For what an extension sets going and does not await. */
export function inBackground(event: string, work: Promise<unknown>): void {
  work.catch((error: unknown) => report(event, error));
}

export function unsupported(name: string): never {
  throw new Error(`${name} is not supported by Archimedes`);
}

/** Takes stdout away from the extensions, and catches what they leave uncaught. */
export function contain(onOutput: (text: string) => void): void {
  process.stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    onOutput(Buffer.from(chunk).toString());
    return (process.stderr.write as (...args: unknown[]) => boolean)(chunk, ...rest);
  };
  process.on("uncaughtException", (error) => report("uncaught", error));
  process.on("unhandledRejection", (error) => report("uncaught", error));
  process.on("exit", () => tell("exiting", origin().extension ?? ""));
}
