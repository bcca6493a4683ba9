import type { TextDocument, TextDocumentChangeEvent } from "vscode";
import { until } from "../until";
import { Disk } from "./disk";
import { History } from "./history";
import { Holds, type Reason } from "./holds";
import { Merger } from "./merger";
import { Saves } from "./saves";
import { Text } from "./text";
import { Turns } from "./turns";
import type { Writers } from "./writers";

/** How long VS Code gets to reload a document that has nothing unsaved. */
const reloadMs = 1500;
/** How long the flush before an agent's edit waits for others to close the file. */
const closeMs = 5000;

/** An open document and its file, as the agents deal with them. */
export class OpenFile {
  readonly document: TextDocument;
  readonly text: Text;
  readonly saves: Saves;
  /** In Unix milliseconds. */
  changedAt = 0;
  readonly #disk: Disk;
  readonly #history: History;
  readonly #merger: Merger;
  readonly #holds = new Holds();
  readonly #turns = new Turns(() => this.saves.finish());
  #settling = false;

  constructor(document: TextDocument, writers: Writers) {
    this.document = document;
    this.text = new Text(document);
    this.#disk = new Disk(this.path);
    this.#history = new History(writers);
    const parts = { document, text: this.text, disk: this.#disk, history: this.#history, turns: this.#turns, writers };
    this.#merger = new Merger(parts);
    this.saves = new Saves(parts, this.#merger, this.#holds);
  }

  get path(): string {
    return this.document.uri.fsPath;
  }

  /** It errs towards yes for a moment after a save. */
  get unsaved(): boolean {
    return this.#merger.unsaved;
  }

  /** Waits for the end of that moment. */
  isSurelyUnsaved(): Promise<boolean> {
    return this.#turns.take(() => Promise.resolve(this.unsaved));
  }

  /** VS Code would refuse to save it unprepared. */
  get needsPreparing(): boolean {
    return this.#merger.ahead || this.saves.isRepeating;
  }

  noteChange(event: TextDocumentChangeEvent): void {
    this.text.noteChange(event);
    if (event.contentChanges.length === 0) return;
    this.changedAt = Date.now();
    this.saves.noteChange();
    if (!this.document.isDirty) this.#merger.noteIfStored();
  }

  /** What saving would write. */
  content(): Promise<Buffer> {
    return this.text.encode(this.document.getText());
  }

  merge(): Promise<void> {
    return this.#merger.merge();
  }

  /** Waits for VS Code to take up a changed file, as it does unless the person types first. */
  async reloaded(): Promise<void> {
    const stored = (await this.isSurelyUnsaved()) ? undefined : await this.#disk.read();
    const text = await this.text.decode(stored);
    if (text !== undefined) await until(() => this.unsaved || this.document.getText() === text, reloadMs);
  }

  /** Waits for the end of a save, which would erase what an agent wrote now, and holds the next back for a moment. */
  hold(reason: Reason, since: number): Promise<void> {
    return this.#turns.takeOnce(
      () => this.#holds.mayHold,
      () => this.#beginHold(reason, since),
    );
  }

  /** Writes the text to disk, and holds saves back. One would format the lines that are about to be edited. */
  async flush(): Promise<void> {
    if (this.#merger.restored && this.document.isDirty) await this.document.save();
    const flush = async (): Promise<void> => {
      if (this.unsaved) await this.#write();
      await this.#beginHold("write", Date.now());
    };
    await this.#turns.takeOnce(() => this.#holds.mayHold, flush);
  }

  release(reason: Reason): void {
    this.#holds.release(reason);
  }

  /** Saves it if the disk has all of it already. */
  async settle(): Promise<void> {
    if (!this.#merger.ahead || this.#settling) return;
    this.#settling = true;
    try {
      const stored = await this.#disk.read();
      if (stored && (await this.text.decode(stored)) === this.document.getText()) await this.document.save();
    } finally {
      this.#settling = false;
    }
  }

  async #write(): Promise<void> {
    const due = Date.now() + closeMs;
    const { pause, state } = await this.#merger.mergePaused(() => Date.now() > due || !this.#holds.mayHold);
    try {
      const replaced = state === "whole" && !this.#merger.restored && (await this.#merger.write());
      if (replaced) this.saves.noteWrite(replaced, pause.complete);
    } finally {
      pause.resume();
    }
  }

  async #beginHold(reason: Reason, since: number): Promise<void> {
    if (reason !== "command") {
      const stored = await this.#disk.read();
      this.#history.announce(since, stored !== undefined && !this.#merger.base?.equals(stored));
    }
    this.#holds.hold(reason);
  }
}
