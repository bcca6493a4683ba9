import { readFileSync, realpathSync, statSync, watch } from "node:fs";
import { readFile, stat, utimes } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { hasWriter } from "./openers";

/** How a file stands: finished, open for writing, or rewritten while we looked. */
export type State = "whole" | "open" | "changing";

const startsWith = (content: Buffer, start: Buffer): boolean => start.equals(content.subarray(0, start.length));

/** Returns what stops it. It watches the folder, since the file may be replaced. */
export function watchFile(path: string, onChange: () => void): () => void {
  try {
    const real = realpathSync.native(path);
    const watcher = watch(dirname(real), (_, name) => name === basename(real) && onChange());
    const stop = (): void => watcher.close();
    watcher.on("error", stop);
    return stop;
  } catch {
    return () => undefined; // the file is gone, or the system has no watches left
  }
}

/** A document's file, and what VS Code knows of it. */
export class Disk {
  /** What VS Code compares the file with before it saves. */
  known = { time: new Date(), size: 0 };
  readonly #path: string;
  /** The file's ctime when it was last known to have no writer. */
  #wholeAt?: number;

  constructor(path: string) {
    this.#path = path;
  }

  read(): Promise<Buffer | undefined> {
    return readFile(this.#path).catch(() => undefined);
  }

  /** Returns at once the content of a file that VS Code has just opened or saved. */
  note(event: "open" | "save"): Buffer | undefined {
    try {
      const { mtimeMs, ctimeMs, size } = statSync(this.#path);
      this.known = { time: new Date(mtimeMs - 1), size };
      // Windows cannot tell a writer from a reader, who must not be in the way of saving an unchanged file.
      if (event === "save" || process.platform === "win32") this.#wholeAt = ctimeMs;
      return readFileSync(this.#path);
    } catch {
      return undefined; // it has no file
    }
  }

  /** Lets VS Code save over a newer file. If the file is not ours to change, VS Code asks the person. */
  backdate(): Promise<void> {
    return utimes(this.#path, new Date(), this.known.time).catch(() => undefined);
  }

  /** `stored` has just been read. The system is asked only about a file that someone else has changed. */
  async stateOf(stored: Buffer, base: Buffer): Promise<State> {
    const changedAt = (await stat(this.#path).catch(() => undefined))?.ctimeMs;
    if (changedAt === this.#wholeAt && stored.equals(base)) return "whole";
    if (await hasWriter(this.#path)) return "open";
    const now = await this.read();
    const isGrowing = now && startsWith(now, stored) && startsWith(stored, base);
    if (!isGrowing && !now?.equals(stored)) return "changing";
    this.#wholeAt = changedAt;
    return "whole";
  }

  /** No event tells that a writer has finished. */
  async untilClosed(matters: () => boolean): Promise<void> {
    for (let ms = 50; matters() && (await hasWriter(this.#path)); ms = Math.min(2 * ms, 2000)) await delay(ms);
  }
}
