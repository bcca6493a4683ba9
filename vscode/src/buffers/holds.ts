/** How long a save waits for an agent's write. VS Code goes on without us after 1.5 s. */
const holdMs = 800;
/** With less of that time left, the save goes first. */
const writeMs = 300;
/** How long before and after its hold a write is taken to have read and written the file. */
const reachMs = 5000;

/** A command that has begun may read or write any file. A write is known to be to this one. */
export type Reason = "command" | "write";

/** Says whether the editor or an agent is to write a file next. Its times are Unix milliseconds. */
export class Holds {
  /** When the editor last wrote the file. */
  savedAt = 0;
  /** When an agent last said that it is about to write, and the earliest that it may have read the file. */
  #heldAt = 0;
  #readAt = 0;
  #reason?: Reason;
  /** When a save that is being held back must go on. */
  #saveDue = Infinity;
  /** What the latest saves have replaced. */
  #replaced: { at: number; content: Buffer }[] = [];

  get isHeld(): boolean {
    return this.#reason !== undefined && Date.now() < this.#heldAt + holdMs;
  }

  get mayHold(): boolean {
    return this.#saveDue > Date.now() + writeMs;
  }

  get maySave(): boolean {
    return !this.isHeld || Date.now() >= this.#saveDue;
  }

  hold(reason: Reason, readAt = this.#readAt): void {
    if (reason === "write" || !this.isHeld) this.#reason = reason;
    this.#heldAt = Date.now();
    this.#readAt = readAt;
  }

  /** The end of one agent's command says nothing of another's write. */
  release(reason: Reason): void {
    if (reason === "write" || this.#reason === reason) this.#reason = undefined;
  }

  /** Returns what to call when that save waits no longer. */
  queueSave(): () => void {
    const due = Date.now() + holdMs;
    this.#saveDue = due;
    return () => {
      if (this.#saveDue === due) this.#saveDue = Infinity;
    };
  }

  noteSave(replaced?: Buffer): void {
    const at = Date.now();
    this.savedAt = at;
    this.#replaced = this.#replaced.filter((version) => version.at > at - reachMs);
    if (replaced) this.#replaced.push({ at, content: replaced });
  }

  /** Returns once the versions that the agent may have read, and that have been saved over since. */
  takeReplaced(): Buffer[] {
    const since = Date.now() > this.#heldAt + reachMs ? Infinity : Math.max(this.#readAt, this.#heldAt - reachMs);
    return this.#replaced.splice(0).flatMap(({ at, content }) => (at > since ? [content] : []));
  }
}
