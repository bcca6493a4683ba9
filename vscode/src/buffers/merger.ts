import { writeFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { TextDocument } from "vscode";
import { attempt } from "../notices";
import type { Disk, State } from "./disk";
import { erasedWrites, withErasedSaves } from "./erased";
import type { History } from "./history";
import { nearest } from "./merge";
import { isInUse } from "./openers";
import type { Save } from "./save";
import type { Text } from "./text";
import type { Turns } from "./turns";
import type { Pause, Writers } from "./writers";

/** What all the work on one open file shares. */
export interface Parts {
  document: TextDocument;
  text: Text;
  disk: Disk;
  history: History;
  turns: Turns;
  writers: Writers;
}

/** A save that has ended, with how things stood before it. */
export interface Saved {
  save: Save;
  base?: Buffer;
  knownTime: Date;
}

/** Knows the version of a file that its document's text comes from, and brings later ones in. */
export class Merger {
  /** That version. */
  base?: Buffer;
  /** The text has all that is on disk, but VS Code knows only an earlier file, and would refuse to save over this. */
  ahead = false;
  /** It opened with unsaved text from an earlier window. Only VS Code knows whether the file has changed since. */
  restored = false;
  readonly #parts: Parts;
  /** After a save, `isDirty` is false even if the person typed during it. */
  #typedOn = false;
  #awaitingWriter = false;
  /** One that has yet to begin serves all who ask meanwhile. */
  #nextMerge?: Promise<void>;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.base = parts.disk.note("open");
    if (!this.base || this.base.toString() === parts.document.getText()) return;
    this.restored = true;
    this.noteIfStored();
  }

  /** It errs towards yes for a moment after a save. */
  get unsaved(): boolean {
    return this.#parts.document.isDirty || this.#typedOn;
  }

  /** Brings what has changed on disk into unsaved text, as an edit that Undo takes back. It restores an erased save. */
  merge(): Promise<void> {
    this.#nextMerge ??= this.#parts.turns.take(async () => {
      this.#nextMerge = undefined;
      await this.#merge(this.unsaved);
    });
    return this.#nextMerge;
  }

  noteSave(): void {
    const { document, text, disk, turns } = this.#parts;
    this.base = disk.note("save"); // the text is no guide: it may have been typed on
    text.forgetLoaded();
    this.ahead = false;
    this.restored = false;
    this.#typedOn = true; // until what was saved says otherwise
    void turns.take(async () => {
      if ((await text.decode(this.base)) === document.getText()) this.#typedOn = false;
    });
  }

  /** Makes the file's version the base if the document now has its text. */
  noteIfStored(): void {
    const { document, text, disk, history, turns } = this.#parts;
    const shown = document.getText();
    void turns.take(async () => {
      const stored = await disk.read();
      if (!stored || (await text.decode(stored)) !== shown) return;
      disk.known.size = stored.length;
      if ((await this.#takeUp(stored, false)) !== "whole") return;
      if (!this.base?.equals(stored)) history.noteTakenUp();
      this.base = stored;
      if (text.loaded === shown) text.forgetLoaded();
      this.restored = false;
      if (shown === document.getText()) this.#typedOn = false;
    });
  }

  /** Within a turn, pauses the writers at a moment when nobody has the file open, if one comes in time, and merges it. */
  async mergePaused(isDue: () => boolean): Promise<{ pause: Pause; state: State }> {
    const { text, writers } = this.#parts;
    for (let ms = 5; ; ms = Math.min(2 * ms, 50)) {
      const pause = await writers.pause();
      try {
        const inUse = await isInUse(text.path, pause.pids);
        const state = await this.#merge(true); // VS Code also saves what has nothing unsaved
        pause.complete &&= !inUse || state === "open";
        if ((state === "whole" && !inUse) || isDue()) return { pause, state };
      } catch (error) {
        pause.resume();
        throw error;
      }
      pause.resume();
      await delay(ms);
    }
  }

  /** Within a turn, writes the text over its base. It returns that, or nothing if it has not written. */
  async write(): Promise<Buffer | undefined> {
    const { document, text, disk } = this.#parts;
    const [content, stored] = [await text.encode(document.getText()), await disk.read()];
    if (!stored || !this.base?.equals(stored) || content.equals(stored)) return undefined;
    await writeFile(text.path, content);
    this.base = content;
    this.ahead = true;
    return stored;
  }

  /** Before a turn, merges what someone else wrote between our preparations for a save and the news of it. */
  async mend(saved: Saved): Promise<void> {
    const { document, text, disk, history } = this.#parts;
    const [stored, { texts }] = [this.base, saved.save];
    const [before, now] = await Promise.all([text.decode(saved.base), text.decode(stored)]);
    if (before === undefined || now === undefined) return;
    const erased = await erasedWrites(text, saved.save, before, now);
    if (this.base !== stored) return;
    const origins = [...texts];
    for (const version of erased) {
      const origin = nearest(version, before, ...origins);
      await text.bringIn(version, () => origin);
      history.add(await text.encode(version));
      origins.push(version);
    }
    if (texts.includes(now) && erased.length === 0) return;
    if (!texts.includes(now)) {
      const contents = await Promise.all([before, ...origins].map((version) => text.encode(version)));
      history.noteCrossed(contents);
      disk.known.time = saved.knownTime;
      this.base = contents[texts.length]; // the last of the texts
      await this.#merge(true);
    }
    if (this.unsaved) attempt(document.save()); // it waits for this turn to end
  }

  async #merge(unsaved: boolean): Promise<State> {
    const stored = await this.#parts.disk.read();
    return stored ? this.#takeUp(stored, unsaved) : "whole";
  }

  /** Brings a new version of the file into the document. `missing` says that VS Code has not been seen to load it. */
  async #takeUp(stored: Buffer, missing: boolean): Promise<State> {
    const { text, disk, history } = this.#parts;
    const known = this.base;
    if (!known) return "whole";
    const isNew = !stored.equals(known) || text.loaded !== undefined;
    const mayErase = isNew && history.inReach.length > 0;
    const state = missing || mayErase ? await disk.stateOf(stored, known) : "whole";
    if (state !== "whole") attempt(this.#awaitWriter());
    else if (isNew) await this.#takeUpWhole(stored, known, missing);
    return state;
  }

  async #takeUpWhole(stored: Buffer, known: Buffer, missing: boolean): Promise<void> {
    const { document, text, history } = this.#parts;
    const [base, theirs] = await Promise.all([text.decode(known), text.decode(stored)]);
    if (base === undefined || theirs === undefined || this.base !== known) return;
    const wanted = await withErasedSaves(text, history, base, theirs);
    const erasedSave = wanted !== theirs;
    // VS Code saves no text that it takes to be saved already, so it must load the file first.
    if (!missing && (!erasedSave || wanted === document.getText())) return;
    const origin = (): string | undefined => (this.base === known ? (text.loaded ?? base) : undefined);
    if (!(await text.bringIn(wanted, origin))) return;
    text.forgetLoaded();
    history.noteTakenUp();
    this.base = stored;
    this.ahead = true;
    if (erasedSave) attempt(document.save()); // it waits for this turn to end
  }

  /** Takes the file up once its writer has finished. */
  async #awaitWriter(): Promise<void> {
    const { document, text, disk } = this.#parts;
    if (this.#awaitingWriter) return;
    this.#awaitingWriter = true;
    await delay(50);
    await disk.untilClosed(() => !document.isClosed && (this.unsaved || text.loaded !== undefined));
    this.#awaitingWriter = false;
    if (document.isClosed) return;
    if (this.unsaved) await this.merge();
    else this.noteIfStored();
  }
}
