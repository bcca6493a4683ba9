import { writeFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { TextDocument, TextDocumentChangeEvent } from "vscode";
import { attempt } from "../notices";
import { until } from "../until";
import { Disk, watchFile, type State } from "./disk";
import { crossMs, erasedWrites, withErasedSaves } from "./erased";
import { History } from "./history";
import { Holds, type Reason } from "./holds";
import { nearest } from "./merge";
import { isInUse } from "./openers";
import { guardMs, Save } from "./save";
import { Text } from "./text";
import type { Pause, Writers } from "./writers";

/** How long VS Code gets to reload a document that has nothing unsaved. */
const reloadMs = 1500;
/** How long a save may take. No event says that one has failed. */
const saveMs = 5000;
/** How long a save, and the flush before an agent's edit, wait for others to close the file. */
const closeMs = { save: 850, flush: 5000 };

/** An open document, and the version of its file that its text comes from. */
export class OpenFile {
  readonly document: TextDocument;
  readonly text: Text;
  /** In Unix milliseconds. */
  changedAt = 0;
  readonly #disk: Disk;
  readonly #writers: Writers;
  readonly #history: History;
  readonly #holds = new Holds();
  /** The text has all that is on disk, but VS Code knows only an earlier file, and would refuse to save over this. */
  #ahead = false;
  #base?: Buffer;
  #savedAt = 0;
  #unguardedAt = 0;
  /** Meanwhile the disk may have half of what is saved. */
  #saving?: Save;
  /** A save that has ended, and is yet to be looked into, with how things stood before it. */
  #saved?: { save: Save; base?: Buffer; knownTime: Date };
  #savingAgain = false;
  #awaitingWriter = false;
  /** After a save, `isDirty` is false even if the person typed during it. */
  #typedOn = false;
  /** Counts the saves that begin or end. VS Code drops a save that we are preparing when another is asked for. */
  #saveEvents = 0;
  #settling = false;
  /** One that has yet to begin serves all who ask meanwhile. */
  #nextMerge?: Promise<void>;
  /** It opened with unsaved text from an earlier window. Only VS Code knows whether the file has changed since. */
  #restored = false;
  #work: Promise<unknown> = Promise.resolve();

  constructor(document: TextDocument, writers: Writers) {
    this.document = document;
    this.text = new Text(document);
    this.#disk = new Disk(this.path);
    this.#writers = writers;
    this.#history = new History(writers);
    this.#base = this.#disk.note("open");
    const [stored, text] = [this.#base, document.getText()];
    if (!stored || stored.toString() === text) return;
    this.#restored = true;
    this.#noteIfStored(text);
  }

  get path(): string {
    return this.document.uri.fsPath;
  }

  /** It errs towards yes for a moment after a save. */
  get unsaved(): boolean {
    return this.document.isDirty || this.#typedOn;
  }

  /** Waits for the end of that moment. */
  isSurelyUnsaved(): Promise<boolean> {
    return this.#inTurn(() => Promise.resolve(this.unsaved));
  }

  /** When the editor last wrote the file, or will have at the latest, in Unix milliseconds. It is 0 if it never has. */
  get savedAt(): number {
    return this.#saving && !this.#saving.isRefused ? Date.now() + saveMs : this.#savedAt;
  }

  /** The same, but only of the saves during which a command may have had the file in hand. */
  get unguardedAt(): number {
    return this.#saving?.isGuarded === false && !this.#saving.isRefused ? this.savedAt : this.#unguardedAt;
  }

  /** VS Code would refuse to save it unprepared. */
  get needsPreparing(): boolean {
    return this.#ahead || this.#savingAgain;
  }

  noteSave(): void {
    this.#saved = this.#saving && { save: this.#saving, base: this.#base, knownTime: this.#disk.known.time };
    this.#noteWrite(this.#saving?.isGuarded ?? false);
    this.#endSave();
    this.#base = this.#disk.note("save"); // the text is no guide: it may have been typed on
    this.text.forgetLoaded();
    this.#ahead = false;
    this.#restored = false;
    this.#saveEvents++;
    this.#typedOn = true; // until what was saved says otherwise
    void this.#inTurn(async () => {
      const saved = await this.text.decode(this.#base);
      if (saved === this.document.getText()) this.#typedOn = false;
    });
    // A command that was paused between its read and its write erases the save now. VS Code would load that.
    if (this.#writers.recent.length > 0) {
      const unwatch = watchFile(this.path, () => attempt(this.merge()));
      setTimeout(unwatch, crossMs);
    }
  }

  noteChange(event: TextDocumentChangeEvent): void {
    this.text.noteChange(event);
    if (event.contentChanges.length === 0) return;
    this.changedAt = Date.now();
    this.#saving?.texts.push(this.document.getText());
    if (!this.document.isDirty) this.#noteIfStored(this.document.getText());
  }

  /** What saving would write. */
  content(): Promise<Buffer> {
    return this.text.encode(this.document.getText());
  }

  /** Brings what has changed on disk into unsaved text, as an edit that Undo takes back. It restores an erased save. */
  merge(): Promise<void> {
    this.#nextMerge ??= this.#inTurn(async () => {
      this.#nextMerge = undefined;
      await this.#merge();
    });
    return this.#nextMerge;
  }

  /** Waits for VS Code to take up a changed file, as it does unless the person types first. */
  async reloaded(): Promise<void> {
    const stored = (await this.isSurelyUnsaved()) ? undefined : await this.#disk.read();
    const text = await this.text.decode(stored);
    if (text !== undefined) await until(() => this.unsaved || this.document.getText() === text, reloadMs);
  }

  /** Waits for the end of a save, which would erase what an agent wrote now, and holds the next back for a moment. */
  hold(reason: Reason, since: number): Promise<void> {
    return this.#inTurnOnce(
      () => this.#holds.mayHold,
      () => this.#beginHold(reason, since),
    );
  }

  /** Writes the text to disk, and holds saves back. One would format the lines that are about to be edited. */
  async flush(): Promise<void> {
    if (this.#restored && this.document.isDirty) await this.document.save();
    const flush = async (): Promise<void> => {
      if (this.unsaved) {
        const due = Date.now() + closeMs.flush;
        const { pause, state } = await this.#mergePaused(() => Date.now() > due || !this.#holds.mayHold);
        try {
          if (state === "whole" && !this.#restored) await this.#write(pause);
        } finally {
          pause.resume();
        }
      }
      await this.#beginHold("write", Date.now());
    };
    await this.#inTurnOnce(() => this.#holds.mayHold, flush);
  }

  release(reason: Reason): void {
    this.#holds.release(reason);
  }

  /** Saves it if the disk has all of it already. */
  async settle(): Promise<void> {
    if (!this.#ahead || this.#settling) return;
    this.#settling = true;
    try {
      const stored = await this.#disk.read();
      if (stored && (await this.text.decode(stored)) === this.document.getText()) await this.document.save();
    } finally {
      this.#settling = false;
    }
  }

  /** VS Code refuses to save over a newer file of another size, and overwrites one of the same size unasked. */
  prepareSave(): Promise<void> {
    this.#endSave(); // any earlier save has failed
    this.#savingAgain = false;
    const [number, due] = [++this.#saveEvents, Date.now() + closeMs.save];
    const isOver = (): boolean => number !== this.#saveEvents;
    const dequeue = this.#holds.queueSave();
    const mayGo = (): boolean => isOver() || this.#holds.maySave;
    return this.#inTurnOnce(mayGo, async () => {
      dequeue();
      if (isOver()) return;
      const { pause, state } = await this.#mergePaused(() => Date.now() > due);
      const save = new Save(this.path, this.document.getText(), pause);
      const stored = await this.#disk.read();
      const isMerged = state === "whole" && stored && this.#base?.equals(stored);
      if (isMerged && this.#ahead) await this.#disk.backdate();
      if (isOver()) {
        save.end();
        return;
      }
      if (state === "open") save.refuse(this.#disk.known.size);
      else if (this.#writers.recent.length > 0) save.watch();
      save.texts.push(this.document.getText());
      this.#saving = save;
      setTimeout(() => this.#saving === save && this.#giveUpSave(), save.isRefused ? guardMs : saveMs);
      attempt(this.#saveAgainIfRefused(save, state === "whole" ? stored : undefined, isOver));
    });
  }

  /** Pauses the commands at a moment when nobody has the file open, if one comes in time, and merges it. */
  async #mergePaused(isDue: () => boolean): Promise<{ pause: Pause; state: State }> {
    for (let ms = 5; ; ms = Math.min(2 * ms, 50)) {
      const pause = await this.#writers.pause();
      try {
        const inUse = await isInUse(this.path, pause.pids);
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

  /** A save that does not end has been refused if the file was not whole, or has changed since it was `prepared`. */
  async #saveAgainIfRefused(save: Save, prepared: Buffer | undefined, isOver: () => boolean): Promise<void> {
    const isOwed = (): boolean => !isOver() && this.document.isDirty && !this.document.isClosed;
    const wasCrossed = async (): Promise<boolean> => {
      const stored = await this.#disk.read();
      const text = await this.text.decode(stored);
      return !!stored && (!prepared || (!prepared.equals(stored) && !save.texts.some((own) => own === text)));
    };
    do {
      await delay(500);
      if (!isOwed() || !(await wasCrossed())) continue;
      await this.#disk.untilClosed(isOwed);
      this.#savingAgain = isOwed();
      if (this.#savingAgain) await this.document.save(); // it joins the first, if that is still under way
    } while (isOwed() && this.#saving === save);
  }

  /** Takes the file up once its writer has finished. */
  async #awaitWriter(): Promise<void> {
    if (this.#awaitingWriter) return;
    this.#awaitingWriter = true;
    await delay(50);
    await this.#disk.untilClosed(() => !this.document.isClosed && (this.unsaved || this.text.loaded !== undefined));
    this.#awaitingWriter = false;
    if (this.document.isClosed) return;
    if (this.unsaved) await this.merge();
    else this.#noteIfStored(this.document.getText());
  }

  #endSave(): void {
    this.#saving?.end();
    this.#saving = undefined;
  }

  /** It has most likely failed, but a window that hangs may still finish it. */
  #giveUpSave(): void {
    if (this.#saving?.isRefused === false) {
      this.#savedAt = Date.now();
      this.#unguardedAt = this.#savedAt;
    }
    this.#endSave();
  }

  #noteWrite(guarded: boolean): void {
    this.#savedAt = Date.now();
    if (!guarded) this.#unguardedAt = this.#savedAt;
    if (this.#base) this.#history.add(this.#base);
  }

  async #beginHold(reason: Reason, since: number): Promise<void> {
    if (reason !== "command") {
      const stored = await this.#disk.read();
      this.#history.announce(since, stored !== undefined && !this.#base?.equals(stored));
    }
    this.#holds.hold(reason);
  }

  /** Merges what someone else wrote between our preparations for the last save and the news of it. */
  async #mendSave(): Promise<void> {
    const [saved, stored] = [this.#saved, this.#base];
    this.#saved = undefined;
    if (!saved?.base || !stored) return;
    const { texts } = saved.save;
    const [before, now] = await Promise.all([this.text.decode(saved.base), this.text.decode(stored)]);
    if (before === undefined || now === undefined) return;
    const erased = await erasedWrites(this.text, saved.save, before, now);
    if (this.#base !== stored) return;
    const origins = [...texts];
    for (const text of erased) {
      const origin = nearest(text, before, ...origins);
      await this.text.bringIn(text, () => origin);
      this.#history.add(await this.text.encode(text));
      origins.push(text);
    }
    if (texts.includes(now) && erased.length === 0) return;
    if (!texts.includes(now)) {
      const contents = await Promise.all([before, ...origins].map((text) => this.text.encode(text)));
      this.#history.noteCrossed(contents);
      this.#disk.known.time = saved.knownTime;
      this.#base = contents[texts.length]; // the last of the texts
      await this.#merge(true);
    }
    if (this.unsaved) attempt(this.document.save()); // it waits for this turn to end
  }

  #noteIfStored(text: string): void {
    void this.#inTurn(async () => {
      const stored = await this.#disk.read();
      if (!stored || (await this.text.decode(stored)) !== text) return;
      this.#disk.known.size = stored.length;
      if ((await this.#takeUp(stored, false)) !== "whole") return;
      if (!this.#base?.equals(stored)) this.#history.noteTakenUp();
      this.#base = stored;
      if (this.text.loaded === text) this.text.forgetLoaded();
      this.#restored = false;
      if (text === this.document.getText()) this.#typedOn = false;
    });
  }

  async #write(pause: Pause): Promise<void> {
    const [content, stored] = [await this.content(), await this.#disk.read()];
    if (!stored || !this.#base?.equals(stored) || content.equals(stored)) return;
    await writeFile(this.path, content);
    this.#noteWrite(pause.complete);
    this.#base = content;
    this.#ahead = true;
  }

  async #merge(unsaved = this.unsaved): Promise<State> {
    const stored = await this.#disk.read();
    return stored ? this.#takeUp(stored, unsaved) : "whole";
  }

  /** Brings a new version of the file into the document. `missing` says that VS Code has not been seen to load it. */
  async #takeUp(stored: Buffer, missing: boolean): Promise<State> {
    const known = this.#base;
    if (!known) return "whole";
    const isNew = !stored.equals(known) || this.text.loaded !== undefined;
    const mayErase = isNew && this.#history.inReach.length > 0;
    const state = missing || mayErase ? await this.#disk.stateOf(stored, known) : "whole";
    if (state !== "whole") attempt(this.#awaitWriter());
    else if (isNew) await this.#takeUpWhole(stored, known, missing);
    return state;
  }

  async #takeUpWhole(stored: Buffer, known: Buffer, missing: boolean): Promise<void> {
    const [base, theirs] = await Promise.all([this.text.decode(known), this.text.decode(stored)]);
    if (base === undefined || theirs === undefined || this.#base !== known) return;
    const wanted = await withErasedSaves(this.text, this.#history, base, theirs);
    const erasedSave = wanted !== theirs;
    // VS Code saves no text that it takes to be saved already, so it must load the file first.
    if (!missing && (!erasedSave || wanted === this.document.getText())) return;
    const origin = (): string | undefined => (this.#base === known ? (this.text.loaded ?? base) : undefined);
    if (!(await this.text.bringIn(wanted, origin))) return;
    this.text.forgetLoaded();
    this.#history.noteTakenUp();
    this.#base = stored;
    this.#ahead = true;
    if (erasedSave) attempt(this.document.save()); // it waits for this turn to end
  }

  /** Waits for a condition outside the queue, since what it waits for may need a turn. */
  async #inTurnOnce(isReady: () => boolean, work: () => Promise<void>): Promise<void> {
    const tryWork = async (): Promise<boolean> => isReady() && work().then(() => true);
    while (!(await this.#inTurn(tryWork))) await until(isReady, saveMs);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#work.then(async () => {
      await until(() => !this.#saving, saveMs);
      this.#giveUpSave();
      await this.#mendSave();
      return work();
    });
    this.#work = done.catch(() => undefined); // the caller hears of it
    return done;
  }
}
