import { setTimeout as delay } from "node:timers/promises";
import { attempt } from "../notices";
import { until } from "../until";
import { watchFile } from "./disk";
import { crossMs } from "./erased";
import type { Holds } from "./holds";
import type { Merger, Parts, Saved } from "./merger";
import { guardMs, Save } from "./save";

/** How long a save may take. No event says that one has failed. */
const saveMs = 5000;
/** How long a save waits for others to close the file. */
const closeMs = 850;

/** Prepares and follows VS Code's saves of one file. Its times are Unix milliseconds. */
export class Saves {
  /** We are saving once more what VS Code has refused. */
  isRepeating = false;
  readonly #parts: Parts;
  readonly #merger: Merger;
  readonly #holds: Holds;
  #savedAt = 0;
  #unguardedAt = 0;
  /** Meanwhile the disk may have half of what is saved. */
  #saving?: Save;
  /** One that is yet to be looked into. */
  #saved?: Saved;
  /** Counts the saves that begin or end. VS Code drops a save that we are preparing when another is asked for. */
  #events = 0;

  constructor(parts: Parts, merger: Merger, holds: Holds) {
    this.#parts = parts;
    this.#merger = merger;
    this.#holds = holds;
  }

  /** When the editor last wrote the file, or will have at the latest. It is 0 if it never has. */
  get savedAt(): number {
    return this.#saving && !this.#saving.isRefused ? Date.now() + saveMs : this.#savedAt;
  }

  /** The same, but only of the saves during which a command may have had the file in hand. */
  get unguardedAt(): number {
    return this.#saving?.isGuarded === false && !this.#saving.isRefused ? this.savedAt : this.#unguardedAt;
  }

  /** VS Code refuses to save over a newer file of another size, and overwrites one of the same size unasked. */
  prepare(): Promise<void> {
    const { document, text, disk, turns, writers } = this.#parts;
    this.#end(); // any earlier save has failed
    this.isRepeating = false;
    const [number, due] = [++this.#events, Date.now() + closeMs];
    const isOver = (): boolean => number !== this.#events;
    const dequeue = this.#holds.queueSave();
    const mayGo = (): boolean => isOver() || this.#holds.maySave;
    return turns.takeOnce(mayGo, async () => {
      dequeue();
      if (isOver()) return;
      const { pause, state } = await this.#merger.mergePaused(() => Date.now() > due);
      const save = new Save(text.path, document.getText(), pause);
      const stored = await disk.read();
      const isMerged = state === "whole" && stored && this.#merger.base?.equals(stored);
      if (isMerged && this.#merger.ahead) await disk.backdate();
      if (isOver()) {
        save.end();
        return;
      }
      if (state === "open") save.refuse(disk.known.size);
      else if (writers.recent.length > 0) save.watch();
      save.texts.push(document.getText());
      this.#saving = save;
      setTimeout(() => this.#saving === save && this.#giveUp(), save.isRefused ? guardMs : saveMs);
      attempt(this.#repeatIfRefused(save, state === "whole" ? stored : undefined, isOver));
    });
  }

  noteChange(): void {
    this.#saving?.texts.push(this.#parts.document.getText());
  }

  noteSave(): void {
    const { text, disk, writers } = this.#parts;
    const { base } = this.#merger;
    this.#saved = this.#saving && { save: this.#saving, base, knownTime: disk.known.time };
    this.noteWrite(base, this.#saving?.isGuarded ?? false);
    this.#end();
    this.#events++;
    this.#merger.noteSave();
    // A command that was paused between its read and its write erases the save now. VS Code would load that.
    if (writers.recent.length > 0) {
      const unwatch = watchFile(text.path, () => attempt(this.#merger.merge()));
      setTimeout(unwatch, crossMs);
    }
  }

  /** Is for VS Code's writes and for ours. */
  noteWrite(replaced: Buffer | undefined, guarded: boolean): void {
    this.#savedAt = Date.now();
    if (!guarded) this.#unguardedAt = this.#savedAt;
    if (replaced) this.#parts.history.add(replaced);
  }

  /** Waits for a save that is under way, and mends what the last one has crossed. */
  async finish(): Promise<void> {
    await until(() => !this.#saving, saveMs);
    this.#giveUp();
    const saved = this.#saved;
    this.#saved = undefined;
    if (saved) await this.#merger.mend(saved);
  }

  /** A save that does not end has been refused if the file was not whole, or has changed since it was `prepared`. */
  async #repeatIfRefused(save: Save, prepared: Buffer | undefined, isOver: () => boolean): Promise<void> {
    const { document, text, disk } = this.#parts;
    const isOwed = (): boolean => !isOver() && document.isDirty && !document.isClosed;
    const wasCrossed = async (): Promise<boolean> => {
      const stored = await disk.read();
      const now = await text.decode(stored);
      return !!stored && (!prepared || (!prepared.equals(stored) && !save.texts.some((own) => own === now)));
    };
    do {
      await delay(500);
      if (!isOwed() || !(await wasCrossed())) continue;
      await disk.untilClosed(isOwed);
      this.isRepeating = isOwed();
      if (this.isRepeating) await document.save(); // it joins the first, if that is still under way
    } while (isOwed() && this.#saving === save);
  }

  #end(): void {
    this.#saving?.end();
    this.#saving = undefined;
  }

  /** It has most likely failed, but a window that hangs may still finish it. */
  #giveUp(): void {
    if (this.#saving?.isRefused === false) this.noteWrite(undefined, false);
    this.#end();
  }
}
