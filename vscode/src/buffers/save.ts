import { readFileSync, watch, type FSWatcher } from "node:fs";
import { editsBetween } from "./merge";

/**
 * What happens while VS Code saves a file. It does not say which text it wrote, and writes over a change of the same
 * size unasked, so the versions are noted as they pass.
 */
export class Save {
  /** The document's, from first to last. VS Code writes one of them. */
  readonly texts: string[];
  /** The file's, from first to last. */
  readonly contents: Buffer[] = [];
  readonly #path: string;
  #watcher?: FSWatcher;

  constructor(path: string, text: string) {
    this.#path = path;
    this.texts = [text];
    this.#look();
  }

  end(): void {
    this.#watcher?.close();
  }

  /** Whether a version of the file is what VS Code wrote, or as much as it had written by then. */
  wrote(text: string): boolean {
    const whole = text.replace(/\ufffd$/, "");
    return this.texts.some((own) => own.startsWith(whole));
  }

  /** The text that someone else's version was made from, which is taken to be the one most like it. */
  originOf(theirs: string, before: string): string {
    const distance = (origin: string): number =>
      editsBetween(origin, theirs).reduce((sum, { start, end, text }) => sum + end - start + text.length, 0);
    return this.texts.reduce((best, text) => (distance(text) < distance(best) ? text : best), before);
  }

  #look(): void {
    this.end(); // the path may lead to another file by now
    try {
      this.#watcher = watch(this.#path, () => this.#look()).on("error", () => this.end());
    } catch {
      // The file is gone, or the system has no watch to spare.
    }
    try {
      const content = readFileSync(this.#path);
      if (!this.contents.at(-1)?.equals(content)) this.contents.push(content);
    } catch {
      // It is gone.
    }
  }
}
