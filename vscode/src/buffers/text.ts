import { basename } from "node:path";
import { EndOfLine, Range, workspace, WorkspaceEdit, type TextDocument, type TextDocumentChangeEvent } from "vscode";
import { warnOfFile } from "../notices";
import { t } from "../texts";
import { editsBetween, merge, type Change } from "./merge";

/** VS Code refuses an edit if a key came first. */
const maxAttempts = 50;

/** Turns a file's content into a document's text and back, and merges other versions into that. */
export class Text {
  /** A merge has left conflict markers, and no agent has been told. */
  clashed = false;
  readonly #document: TextDocument;
  /** The last two changes that left nothing unsaved. */
  #loads: { text: string; version: number }[] = [];

  constructor(document: TextDocument) {
    this.#document = document;
  }

  get path(): string {
    return this.#document.uri.fsPath;
  }

  get name(): string {
    return basename(this.path);
  }

  /** The version of the file that VS Code has last loaded by itself. The disk may have moved on before we saw it. */
  get loaded(): string | undefined {
    return this.#loads.at(-1)?.text;
  }

  forgetLoaded(): void {
    this.#loads = [];
  }

  /** VS Code reports the first key as it does a reload, and only in its next message that there is unsaved text. */
  noteChange({ document, contentChanges, reason }: TextDocumentChangeEvent): void {
    const { isDirty, version } = document;
    if (contentChanges.length > 0 && !isDirty && reason === undefined)
      this.#loads = [...this.#loads.slice(-1), { text: document.getText(), version }];
    else if (isDirty && this.#loads.at(-1)?.version === version) this.#loads.pop();
  }

  async encode(text: string): Promise<Buffer> {
    return Buffer.from(await workspace.encode(text, { encoding: this.#document.encoding }));
  }

  /** As the document would hold it. A missing or binary file has no text. */
  async decode(content: Buffer | undefined): Promise<string | undefined> {
    if (!content) return undefined;
    return workspace.decode(content, { encoding: this.#document.encoding }).then(
      (text) => text.replace(/\r\n?|\n/g, this.#eol),
      () => undefined,
    );
  }

  /** Makes the changes from the text's origin to theirs, and reports whether it could. No origin calls it off. */
  async bringIn(theirs: string, originNow: () => string | undefined): Promise<boolean> {
    const document = this.#document;
    for (let tries = 0; tries < maxAttempts; tries++) {
      const { version } = document;
      await this.encode(""); // a round trip to the window, after which a first key is not taken for a reload
      if (!document.isDirty && document.version !== version) continue;
      const [mine, origin] = [document.getText(), originNow()];
      if (origin === undefined) return false;
      const text = this.combine(origin, mine, theirs);
      if (text === mine || (await this.#edit(editsBetween(mine, text)))) return true;
    }
    return false;
  }

  combine(base: string, mine: string, theirs: string): string {
    const { text, clashes } = merge(base, mine, theirs, this.#eol);
    const { name, path } = this;
    // VS Code shows the same message once, however often an edit is tried.
    if (clashes)
      warnOfFile(path, t("{name} changed on disk where you have unsaved changes. The editor has both.", { name }));
    this.clashed ||= clashes;
    return text;
  }

  /** VS Code refuses the edit if the document has changed meanwhile. Without metadata it may forget to look. */
  async #edit(changes: Change[]): Promise<boolean> {
    const document = this.#document;
    const [edit, metadata] = [new WorkspaceEdit(), { label: this.name, needsConfirmation: false }];
    for (const { start, end, text } of changes)
      edit.replace(document.uri, new Range(document.positionAt(start), document.positionAt(end)), text, metadata);
    return workspace.applyEdit(edit);
  }

  get #eol(): string {
    return this.#document.eol === EndOfLine.CRLF ? "\r\n" : "\n";
  }
}
