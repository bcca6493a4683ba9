/** How long a save waits for an agent's write. VS Code goes on without us after 1.5 s. */
const holdMs = 800;
/** How long it waits for one system call of a command, which is paused for the rest. */
const syscallMs = 50;
/** With less of that time left, the save goes first. */
const writeMs = 300;

/** A command that has begun may read or write any file. A write or a system call is known to be to this one. */
export type Reason = "command" | "write" | "syscall";

/** Says whether the editor or an agent is to write a file next. Its times are Unix milliseconds. */
export class Holds {
  /** When each hold runs out. */
  readonly #ends = new Map<Reason, number>();
  /** When a save that is being held back must go on. */
  #saveDue = Infinity;

  get #isHeld(): boolean {
    return Date.now() < Math.max(...this.#ends.values());
  }

  get mayHold(): boolean {
    return this.#saveDue > Date.now() + writeMs;
  }

  get maySave(): boolean {
    return !this.#isHeld || Date.now() >= this.#saveDue;
  }

  hold(reason: Reason): void {
    this.#ends.set(reason, Date.now() + (reason === "syscall" ? syscallMs : holdMs));
  }

  /** The end of one agent's command says nothing of another's write. */
  release(reason: Reason): void {
    this.#ends.delete("command");
    this.#ends.delete(reason);
  }

  /** Returns what to call when that save waits no longer. */
  queueSave(): () => void {
    const due = Date.now() + holdMs;
    this.#saveDue = due;
    return () => {
      if (this.#saveDue === due) this.#saveDue = Infinity;
    };
  }
}
