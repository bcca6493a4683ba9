import { readFileSync, statSync } from "node:fs";
import { readFile, utimes, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { EndOfLine, Range, workspace, WorkspaceEdit, type TextDocument } from "vscode";
import { attempt, warn } from "../notices";
import { t } from "../texts";
import { until } from "../until";
import { Holds, type Reason } from "./holds";
import { editsBetween, merge, nearest } from "./merge";

/** VS Code refuses an edit if a key came first. */
const maxAttempts = 50;
/** How long VS Code gets to reload a document that has nothing unsaved. */
const reloadMs = 1500;
/** How long a save may take. No event says that one has failed. */
const saveMs = 5000;

/** An open document, and the version of its file that its text comes from. */
export class OpenFile {
  readonly document: TextDocument;
  /** In Unix milliseconds. */
  changedAt = 0;
  /** The text has all that is on disk, but VS Code knows only an earlier file, and would refuse to save over this. */
  ahead = false;
  /** A merge has left conflict markers, and no agent has been told. */
  clashed = false;
  readonly #holds = new Holds();
  #base?: Buffer;
  #knownTime = new Date();
  /** The document's texts during a save, of which VS Code writes one. Meanwhile the disk may have half of that. */
  #saving?: string[];
  /** A save that has ended, and is yet to be looked into, with how things stood before it. */
  #saved?: { texts: string[]; base?: Buffer; knownTime: Date };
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

  constructor(document: TextDocument) {
    this.document = document;
    this.#noteFile();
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
    return this.#saving ? Date.now() + saveMs : this.#holds.savedAt;
  }

  noteSave(): void {
    this.#saved = this.#saving && { texts: this.#saving, base: this.#base, knownTime: this.#knownTime };
    this.#saving = undefined;
    this.#holds.noteSave(this.#base);
    this.#noteFile();
    this.#typedOn = true; // until what was saved says otherwise
    void this.#inTurn(async () => {
      const saved = this.#base && (await this.#decode(this.#base));
      if (saved === this.document.getText()) this.#typedOn = false;
    });
  }

  /** Only the disk tells a reload from the first key, which VS Code also reports as leaving nothing unsaved. */
  noteChange(): void {
    this.changedAt = Date.now();
    this.#saving?.push(this.document.getText());
    if (!this.document.isDirty) this.#noteIfStored(this.document.getText());
  }

  /** What saving would write. */
  content(): Promise<Buffer> {
    return this.#encode(this.document.getText());
  }

  /** Brings what has changed on disk into unsaved text, as an edit that Undo takes back. */
  merge(): Promise<void> {
    this.#nextMerge ??= this.#inTurn(() => {
      this.#nextMerge = undefined;
      return this.#holds.isHeld ? Promise.resolve() : this.#merge(); // it may be half written
    });
    return this.#nextMerge;
  }

  /** Waits for VS Code to take up a changed file, as it does unless the person types first. */
  async reloaded(): Promise<void> {
    const stored = (await this.isSurelyUnsaved()) ? undefined : await this.#read();
    const text = stored && (await this.#decode(stored));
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
      await this.#merge();
      if (this.unsaved && !this.#restored) await this.#write();
      await this.#beginHold("write", Date.now());
    };
    await this.#inTurnOnce(() => this.#holds.mayHold, flush);
  }

  release(reason: Reason): void {
    this.#holds.release(reason);
  }

  /** Saves it if the disk has all of it already. */
  async settle(): Promise<void> {
    if (!this.ahead || this.#settling) return;
    this.#settling = true;
    try {
      const stored = await this.#read();
      if (stored && (await this.#decode(stored)) === this.document.getText()) await this.document.save();
    } finally {
      this.#settling = false;
    }
  }

  /** VS Code refuses to save over a newer file of another size, and overwrites one of the same size unasked. */
  prepareSave(): Promise<void> {
    this.#saving = undefined; // any earlier save has failed
    const save = ++this.#saveEvents;
    const isOver = (): boolean => save !== this.#saveEvents;
    const dequeue = this.#holds.queueSave();
    const mayGo = (): boolean => isOver() || this.#holds.maySave;
    return this.#inTurnOnce(mayGo, async () => {
      dequeue();
      if (isOver()) return;
      await this.#merge(true); // VS Code also saves what has nothing unsaved
      const stored = this.ahead ? await this.#read() : undefined;
      if (stored && this.#base?.equals(stored)) await utimes(this.path, new Date(), this.#knownTime);
      if (isOver()) return;
      const texts = [this.document.getText()];
      this.#saving = texts;
      setTimeout(() => {
        if (this.#saving === texts) this.#saving = undefined;
      }, saveMs);
    });
  }

  /** Follows an opening or a save. The text is no guide then: it may be restored, or typed on. */
  #noteFile(): void {
    this.ahead = false;
    this.#saveEvents++;
    this.#restored = false;
    try {
      this.#knownTime = new Date(statSync(this.path).mtimeMs - 1);
      this.#base = readFileSync(this.path);
    } catch {
      this.#base = undefined; // it has no file
    }
  }

  async #beginHold(reason: Reason, since: number): Promise<void> {
    const stored = await this.#read();
    // An earlier write that has yet to be taken up may come from an earlier version.
    const isTakenUp = !stored || this.#base?.equals(stored);
    this.#holds.hold(reason, isTakenUp ? since : undefined);
  }

  /** Merges what someone else wrote between the last save and the news of it. */
  async #mendSave(): Promise<void> {
    const [saved, stored] = [this.#saved, this.#base];
    this.#saved = undefined;
    if (!saved?.base || !stored) return;
    const [before, now] = await Promise.all([this.#decode(saved.base), this.#decode(stored)]);
    if (before === undefined || now === undefined || this.#base !== stored || saved.texts.includes(now)) return;
    const origin = nearest(now, before, ...saved.texts);
    this.#knownTime = saved.knownTime;
    this.#base = await this.#encode(origin);
    this.#holds.takeReplaced(); // the origin is known
    this.#typedOn = origin !== this.document.getText();
    await this.#merge();
    if (this.unsaved) attempt(this.document.save()); // it waits for this turn to end
  }

  /** An agent may have read the file before a save, and written it after. Returns its version with what was saved. */
  async #withSaved(base: string, theirs: string): Promise<string> {
    const texts = await Promise.all(this.#holds.takeReplaced().map((content) => this.#decode(content)));
    const earlier = texts.filter((text) => text !== undefined);
    // Nobody goes back to the very text of an earlier version by mistake.
    if (earlier.length === 0 || earlier.includes(theirs)) return theirs;
    // VS Code empties a file before it writes, and a command may have read it just then.
    return this.#combine(nearest(theirs, base, ...earlier, ""), base, theirs);
  }

  #noteIfStored(text: string): void {
    void this.#inTurn(async () => {
      const stored = await this.#read();
      if (!stored || (await this.#decode(stored)) !== text) return;
      await this.#takeUp(stored, false);
      this.#base = stored;
      this.#restored = false;
      if (text === this.document.getText()) this.#typedOn = false;
    });
  }

  async #write(): Promise<void> {
    const [content, stored] = [await this.content(), await this.#read()];
    if (!stored || !this.#base?.equals(stored) || content.equals(stored)) return;
    await writeFile(this.path, content);
    this.#holds.noteSave(this.#base);
    this.#base = content;
    this.ahead = true;
  }

  async #merge(unsaved = this.unsaved): Promise<void> {
    const stored = unsaved ? await this.#read() : undefined;
    if (stored) await this.#takeUp(stored, true);
  }

  /** Brings a new version of the file into the document. `missing` says that VS Code has not been seen to load it. */
  async #takeUp(stored: Buffer, missing: boolean): Promise<void> {
    const known = this.#base;
    if (!known || stored.equals(known)) return;
    const [base, theirs] = await Promise.all([this.#decode(known), this.#decode(stored)]);
    if (base === undefined || theirs === undefined || this.#base !== known) return;
    const wanted = await this.#withSaved(base, theirs);
    const erasedSave = wanted !== theirs;
    if (!missing && !erasedSave) return;
    // VS Code may have loaded the new version by now, and the person have typed on.
    if (!(await this.#bringIn(wanted, (mine) => (erasedSave ? nearest(mine, base, theirs) : base)))) return;
    this.#base = stored;
    this.ahead = true;
    if (erasedSave) attempt(this.document.save()); // it waits for this turn to end
  }

  /** Makes in the document the changes from its text's origin to theirs, and reports whether it could. */
  async #bringIn(theirs: string, originOf: (mine: string) => string): Promise<boolean> {
    const [{ document }, known] = [this, this.#base];
    for (let tries = 0; tries < maxAttempts && this.#base === known; tries++) {
      const mine = document.getText();
      const text = this.#combine(originOf(mine), mine, theirs);
      const edit = new WorkspaceEdit();
      for (const { start, end, text: put } of editsBetween(mine, text))
        edit.replace(document.uri, new Range(document.positionAt(start), document.positionAt(end)), put);
      if (text === mine || (await workspace.applyEdit(edit))) return true;
    }
    return false;
  }

  #combine(base: string, mine: string, theirs: string): string {
    const { text, clashes } = merge(base, mine, theirs, this.#eol);
    const name = basename(this.path);
    // VS Code shows the same message once, however often an edit is tried.
    if (clashes) warn(t("{name} changed on disk where you have unsaved changes. The editor has both.", { name }));
    this.clashed ||= clashes;
    return text;
  }

  get #eol(): string {
    return this.document.eol === EndOfLine.CRLF ? "\r\n" : "\n";
  }

  #read(): Promise<Buffer | undefined> {
    return readFile(this.path).catch(() => undefined);
  }

  async #encode(text: string): Promise<Buffer> {
    return Buffer.from(await workspace.encode(text, { encoding: this.document.encoding }));
  }

  /** As the document would hold it. A binary file has no text. */
  async #decode(content: Buffer): Promise<string | undefined> {
    return workspace.decode(content, { encoding: this.document.encoding }).then(
      (text) => text.replace(/\r\n?|\n/g, this.#eol),
      () => undefined,
    );
  }

  /** Waits for a condition outside the queue, since what it waits for may need a turn. */
  async #inTurnOnce(isReady: () => boolean, work: () => Promise<void>): Promise<void> {
    const tryWork = async (): Promise<boolean> => isReady() && work().then(() => true);
    while (!(await this.#inTurn(tryWork))) await until(isReady, saveMs);
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#work.then(async () => {
      await until(() => !this.#saving, saveMs);
      this.#saving = undefined;
      await this.#mendSave();
      return work();
    });
    this.#work = done.catch(() => undefined); // the caller hears of it
    return done;
  }
}
