import { readFileSync, statSync } from "node:fs";
import { readFile, utimes, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { EndOfLine, Range, workspace, WorkspaceEdit, type TextDocument } from "vscode";
import { attempt, warn } from "../notices";
import { t } from "../texts";
import { until } from "../until";
import { editsBetween, merge } from "./merge";
import { Save } from "./save";

/** VS Code refuses an edit if a key came first. */
const maxAttempts = 50;
/** How long VS Code gets to reload a document that has nothing unsaved. */
const reloadMs = 1500;
/** How long a save may take. No event says that one has failed. */
const saveMs = 5000;
/** How long a save waits for an edit. VS Code goes on without us after 1.5 s. */
const holdMs = 800;

/** An open document, and the version of its file that its text comes from. */
export class OpenFile {
  readonly document: TextDocument;
  /** In Unix milliseconds. */
  changedAt = 0;
  /** The text has all that is on disk, but VS Code knows only an earlier file, and would refuse to save over this. */
  ahead = false;
  /** A merge has left conflict markers, and no agent has been told. */
  clashed = false;
  #base?: Buffer;
  #knownTime = new Date();
  /** While VS Code writes the file, what is on disk is neither the old version nor someone else's. */
  #saving?: Save;
  /** A save that has ended, and is yet to be looked into, with how things stood before it. */
  #saved?: { save: Save; base?: Buffer; knownTime: Date };
  /** After a save, `isDirty` is false even if the person typed during it. */
  #typedOn = false;
  /** Counts the saves that begin or end. VS Code drops a save that we are preparing when another is asked for. */
  #saveEvents = 0;
  #settling = false;
  /** One that has yet to begin serves all who ask meanwhile. */
  #nextMerge?: Promise<void>;
  #heldUntil = 0;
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

  noteSave(): void {
    const saved = this.#saving && { save: this.#saving, base: this.#base, knownTime: this.#knownTime };
    this.#endSave();
    this.#noteFile();
    this.#saved = saved;
    this.#typedOn = true; // until the disk says otherwise
    this.#noteIfStored(this.document.getText());
  }

  /** Only the disk tells a reload from the first key, which VS Code also reports as leaving nothing unsaved. */
  noteChange(): void {
    this.changedAt = Date.now();
    this.#saving?.texts.push(this.document.getText());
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
      return this.#merge();
    });
    return this.#nextMerge;
  }

  /** Waits for VS Code to take up a changed file, as it does unless the person types first. */
  async reloaded(): Promise<void> {
    const stored = this.unsaved ? undefined : await this.#read();
    const text = stored && (await this.#decode(stored));
    if (text !== undefined) await until(() => this.unsaved || this.document.getText() === text, reloadMs);
  }

  /**
   * Writes the text to disk, and holds saves back until `release`. A save would format it, and so change the lines that
   * are about to be edited.
   */
  async flush(): Promise<void> {
    if (this.#restored && this.document.isDirty) await this.document.save();
    await this.#inTurn(async () => {
      await this.#merge();
      if (this.unsaved && !this.#restored) await this.#write();
      this.#heldUntil = Date.now() + holdMs;
    });
  }

  release(): void {
    this.#heldUntil = 0;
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
    this.#endSave(); // any earlier save has failed
    const save = ++this.#saveEvents;
    const isOver = (): boolean => save !== this.#saveEvents;
    return this.#inTurn(async () => {
      await until(() => isOver() || Date.now() >= this.#heldUntil, holdMs);
      if (isOver()) return;
      await this.#merge(true); // VS Code also saves what has nothing unsaved
      const stored = this.ahead ? await this.#read() : undefined;
      if (stored && this.#base?.equals(stored)) await utimes(this.path, new Date(), this.#knownTime);
      if (isOver()) return;
      const begun = new Save(this.path, this.document.getText());
      this.#saving = begun;
      setTimeout(() => this.#saving === begun && this.#endSave(), saveMs);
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

  #endSave(): void {
    this.#saving?.end();
    this.#saving = undefined;
  }

  /** Merges what someone else wrote during the last save, whether VS Code wrote over that or that came second. */
  async #mendSave(): Promise<void> {
    const [saved, stored] = [this.#saved, this.#base];
    this.#saved = undefined;
    if (!saved?.base || !stored) return;
    const { save, base, knownTime } = saved;
    const [before, now, ...passed] = await Promise.all([base, stored, ...save.contents].map((c) => this.#decode(c)));
    if (before === undefined || now === undefined || this.#base !== stored) return;
    if (save.texts.includes(now)) {
      const lost = passed.findLast((text) => text !== undefined && text !== before && !save.wrote(text));
      if (lost === undefined || !(await this.#bringIn(save.originOf(lost, before), lost))) return;
    } else {
      const origin = save.originOf(now, before);
      this.#knownTime = knownTime;
      this.#base = await this.#encode(origin);
      this.#typedOn = origin !== this.document.getText();
      await this.#merge();
    }
    if (!this.unsaved) return;
    await this.#write();
    attempt(this.settle()); // its save waits for this turn to end
  }

  #noteIfStored(text: string): void {
    void this.#inTurn(async () => {
      const stored = await this.#read();
      if (!stored || (await this.#decode(stored)) !== text) return;
      this.#base = stored;
      this.#restored = false;
      if (text === this.document.getText()) this.#typedOn = false;
    });
  }

  async #write(): Promise<void> {
    const [content, stored] = [await this.content(), await this.#read()];
    if (!stored || !this.#base?.equals(stored) || content.equals(stored)) return;
    await writeFile(this.path, content);
    this.#base = content;
    this.ahead = true;
  }

  async #merge(unsaved = this.unsaved): Promise<void> {
    const known = this.#base;
    const stored = unsaved ? await this.#read() : undefined;
    if (!stored || !known || stored.equals(known)) return;
    const [base, theirs] = await Promise.all([this.#decode(known), this.#decode(stored)]);
    if (base === undefined || theirs === undefined || this.#base !== known) return;
    if (!(await this.#bringIn(base, theirs))) return;
    this.#base = stored;
    this.ahead = true;
  }

  /** Makes in the document the changes from base to theirs, and reports whether it could. */
  async #bringIn(base: string, theirs: string): Promise<boolean> {
    const [{ document }, known] = [this, this.#base];
    for (let tries = 0; tries < maxAttempts && this.#base === known; tries++) {
      const mine = document.getText();
      const { text, clashes } = merge(base, mine, theirs, this.#eol);
      const edit = new WorkspaceEdit();
      for (const { start, end, text: put } of editsBetween(mine, text))
        edit.replace(document.uri, new Range(document.positionAt(start), document.positionAt(end)), put);
      if (text !== mine && !(await workspace.applyEdit(edit))) continue;
      const name = basename(this.path);
      if (clashes) warn(t("{name} changed on disk where you have unsaved changes. The editor has both.", { name }));
      this.clashed ||= clashes;
      return true;
    }
    return false;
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

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#work.then(async () => {
      await until(() => !this.#saving, saveMs);
      this.#endSave();
      await this.#mendSave();
      return work();
    });
    this.#work = done.catch(() => undefined); // the caller hears of it
    return done;
  }
}
