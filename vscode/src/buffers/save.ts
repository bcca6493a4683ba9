import { appendFileSync, readFileSync, statSync, truncateSync } from "node:fs";
import { watchFile } from "./disk";
import type { Pause } from "./writers";

/** How long commands stay paused for a save that has not ended. No event says that one has failed. */
export const guardMs = 2000;
const padding = " ";

/** Guards the moment in which VS Code looks at a file and writes it, from the end of our preparations on. */
export class Save {
  /** The document's texts, of which VS Code writes one. */
  readonly texts: string[];
  /** The contents that the file has been seen to have. Some may be half written. */
  readonly seen: Buffer[] = [];
  /** We have seen to it that VS Code does not write. */
  isRefused = false;
  readonly #path: string;
  readonly #timer = setTimeout(() => this.#letGo(), guardMs);
  #pause?: Pause;
  #unwatch?: () => void;
  #paddedSize?: number;

  constructor(path: string, text: string, pause: Pause) {
    this.#path = path;
    this.texts = [text];
    this.#pause = pause;
  }

  /** No command has run since it began. */
  get isGuarded(): boolean {
    return this.#pause?.complete ?? false;
  }

  /** Reads each version as it comes, since VS Code may be about to write over that of a tool that cannot be paused. */
  watch(): void {
    const look = (): void =>
      ifPossible(() => {
        const content = readFileSync(this.#path);
        if (!this.seen.at(-1)?.equals(content)) this.seen.push(content);
      });
    this.#unwatch = watchFile(this.#path, look);
    look();
  }

  /** An extension cannot cancel a save, and VS Code refuses one only if the file has another size than it knows. */
  refuse(knownSize: number): void {
    this.isRefused = true;
    ifPossible(() => {
      if (statSync(this.#path).size !== knownSize) return;
      appendFileSync(this.#path, padding);
      this.#paddedSize = knownSize + padding.length;
    });
  }

  end(): void {
    this.#unwatch?.();
    this.#letGo();
  }

  /** A command that is paused never sees the padding, and any other writes over it as it goes on. */
  #letGo(): void {
    clearTimeout(this.#timer);
    ifPossible(() => {
      const size = this.#paddedSize;
      const content = size ? readFileSync(this.#path) : undefined;
      if (size && content?.subarray(size - padding.length).toString() === padding)
        truncateSync(this.#path, size - padding.length);
    });
    this.#paddedSize = undefined;
    this.#pause?.resume();
    this.#pause = undefined;
  }
}

/** The file may be gone or locked, which VS Code will report. */
function ifPossible(work: () => void): void {
  try {
    work();
  } catch {
    // the save goes on without it
  }
}
