/** How long a save waits for an agent's write. VS Code goes on without us after 1.5 s. */
const holdMs = 800;
/** With less of that time left, the save goes first. */
const writeMs = 300;
/** How long before and after its hold a write is taken to have read and written the file. */
const reachMs = 5000;

/** Says whether the editor or an agent is to write a file next. Its times are Unix milliseconds. */
export class Holds {
  /** When the editor last wrote the file. */
  savedAt = 0;
  /** When an agent last said that it is about to write, and the earliest that it may have read the file. */
  #heldAt = 0;
  #readAt = 0;
  #released = true;
  /** When a save that is being held back must go on. */
  #saveDue = Infinity;
  /** What the latest saves have replaced. */
  #replaced: { at: number; content: Buffer }[] = [];

  get isHeld(): boolean {
    return !this.#released && Date.now() < this.#heldAt + holdMs;
  }

  get mayHold(): boolean {
    return this.#saveDue > Date.now() + writeMs;
  }

  get maySave(): boolean {
    return !this.isHeld || Date.now() >= this.#saveDue;
  }

  hold(readAt = this.#readAt): void {
    this.#heldAt = Date.now();
    this.#readAt = readAt;
    this.#released = false;
  }

  release(): void {
    this.#released = true;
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
