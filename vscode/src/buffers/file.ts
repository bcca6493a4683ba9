import { readFileSync, statSync } from "node:fs";
import { readFile, utimes, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { EndOfLine, Range, workspace, WorkspaceEdit, type TextDocument } from "vscode";
import { warn } from "../notices";
import { t } from "../texts";
import { until } from "../until";
import { editsBetween, merge } from "./merge";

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
  #saving = false;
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
    this.noteFile();
    const [stored, text] = [this.#base, document.getText()];
    if (!stored || stored.toString() === text) return;
    this.#restored = true;
    this.#noteIfStored(text);
  }

  get path(): string {
    return this.document.uri.fsPath;
  }

  /** Comes when VS Code has opened or saved it. The text is no guide then: it may be restored, or typed on. */
  noteFile(): void {
    this.ahead = false;
    this.#saving = false;
    this.#saveEvents++;
    this.#restored = false;
    try {
      this.#knownTime = new Date(statSync(this.path).mtimeMs - 1);
      this.#base = readFileSync(this.path);
    } catch {
      this.#base = undefined; // it has no file
    }
  }

  /** Only the disk tells a reload from the first key, which VS Code also reports as leaving nothing unsaved. */
  noteChange(): void {
    this.changedAt = Date.now();
    if (!this.document.isDirty) this.#noteIfStored(this.document.getText());
  }

  /** What saving would write. */
  async content(): Promise<Buffer> {
    return Buffer.from(await workspace.encode(this.document.getText(), { encoding: this.document.encoding }));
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
    const stored = this.document.isDirty ? undefined : await this.#read();
    const text = stored && (await this.#decode(stored));
    if (text !== undefined) await until(() => this.document.isDirty || this.document.getText() === text, reloadMs);
  }

  /**
   * Writes the text to disk, and holds saves back until `release`. A save would format it, and so change the lines that
   * are about to be edited.
   */
  async flush(): Promise<void> {
    if (this.#restored && this.document.isDirty) await this.document.save();
    await this.#inTurn(async () => {
      await this.#merge();
      if (this.document.isDirty && !this.#restored) await this.#write();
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
    this.#saving = false; // any earlier save has failed
    const save = ++this.#saveEvents;
    const isOver = (): boolean => save !== this.#saveEvents;
    return this.#inTurn(async () => {
      await until(() => isOver() || Date.now() >= this.#heldUntil, holdMs);
      if (isOver()) return;
      await this.#merge(true); // keys typed during the last save are unsaved, but isDirty does not say so
      const stored = this.ahead ? await this.#read() : undefined;
      if (stored && this.#base?.equals(stored)) await utimes(this.path, new Date(), this.#knownTime);
      this.#saving = !isOver();
    });
  }

  #noteIfStored(text: string): void {
    void this.#inTurn(async () => {
      const stored = await this.#read();
      if (!stored || (await this.#decode(stored)) !== text) return;
      this.#base = stored;
      this.#restored = false;
    });
  }

  async #write(): Promise<void> {
    const [content, stored] = [await this.content(), await this.#read()];
    if (!stored || !this.#base?.equals(stored) || content.equals(stored)) return;
    await writeFile(this.path, content);
    this.#base = content;
    this.ahead = true;
  }

  async #merge(unsaved = this.document.isDirty): Promise<void> {
    const { document } = this;
    const known = this.#base;
    const stored = unsaved ? await this.#read() : undefined;
    if (!stored || !known || stored.equals(known)) return;
    const [base, theirs] = await Promise.all([this.#decode(known), this.#decode(stored)]);
    if (base === undefined || theirs === undefined) return;
    for (let attempt = 0; attempt < maxAttempts && this.#base === known; attempt++) {
      const mine = document.getText();
      const { text, clashes } = merge(base, mine, theirs, this.#eol);
      const edit = new WorkspaceEdit();
      for (const { start, end, text: put } of editsBetween(mine, text))
        edit.replace(document.uri, new Range(document.positionAt(start), document.positionAt(end)), put);
      if (text !== mine && !(await workspace.applyEdit(edit))) continue;
      this.#base = stored;
      this.ahead = true;
      const name = basename(this.path);
      if (clashes) warn(t("{name} changed on disk where you have unsaved changes. The editor has both.", { name }));
      this.clashed ||= clashes;
      return;
    }
  }

  get #eol(): string {
    return this.document.eol === EndOfLine.CRLF ? "\r\n" : "\n";
  }

  #read(): Promise<Buffer | undefined> {
    return readFile(this.path).catch(() => undefined);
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
      this.#saving = false;
      return work();
    });
    this.#work = done.catch(() => undefined); // the caller hears of it
    return done;
  }
}
