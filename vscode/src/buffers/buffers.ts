import { realpath } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Disposable, workspace, type TextDocument, type Uri } from "vscode";
import { attempt, warnOfFile } from "../notices";
import { t } from "../texts";
import { OpenFile } from "./file";
import { hasMarkers } from "./merge";
import { Writers } from "./writers";

/** VS Code waits 1.5 s for what comes before a save, and never again for an extension that has been late four times. */
const prepareMs = 1400;

export const realPath = (path: string): Promise<string> => realpath(path).catch(() => path);

/** Keeps the open documents and the agents' changes to their files together. Go's side is the package buffers. */
export class Buffers {
  readonly writers = new Writers(() => this.#dirty.forEach((file) => attempt(file.merge())));
  readonly #files = new Map<TextDocument, OpenFile>();

  /** Without an agent, a save is left to VS Code. */
  watch(hasAgents: () => boolean): Disposable {
    const track = (document: TextDocument): void => {
      // A change of language closes a document and opens it again.
      if (document.uri.scheme === "file" && !this.#files.has(document))
        this.#files.set(document, new OpenFile(document, this.writers));
    };
    workspace.textDocuments.forEach(track);
    return Disposable.from(
      workspace.onDidOpenTextDocument(track),
      workspace.onDidCloseTextDocument((document) => document.isClosed && this.#files.delete(document)),
      workspace.onDidSaveTextDocument((document) => this.#files.get(document)?.saves.noteSave()),
      workspace.onDidChangeTextDocument((event) => this.#files.get(event.document)?.noteChange(event)),
      workspace.onWillSaveTextDocument((event) => {
        const file = this.#files.get(event.document);
        if (file && (file.needsPreparing || hasAgents()))
          event.waitUntil(Promise.race([file.saves.prepare(), delay(prepareMs)]));
      }),
    );
  }

  /** The editor may have a file open by another path, through a link. */
  async of(uris: Uri[]): Promise<OpenFile[]> {
    if (uris.length === 0) return [];
    const files = [...this.#files.values()];
    const wanted = new Set(await Promise.all(uris.map(({ fsPath }) => realPath(fsPath))));
    const paths = await Promise.all(files.map(({ path }) => realPath(path)));
    return files.filter((_, i) => wanted.has(paths[i] ?? ""));
  }

  unsaved(): Promise<{ filePath: string; content: string }[]> {
    return Promise.all(
      this.#dirty.map(async (file) => {
        await file.merge();
        return { filePath: file.path, content: (await file.content()).toString("base64") };
      }),
    );
  }

  /** Without files it is for a command, and holds all. Returns their real paths, so that the agent asks of no other. */
  async hold(uris: Uri[], since: number, pauses: boolean): Promise<string[]> {
    const reason = uris.length === 0 ? "command" : pauses ? "syscall" : "write";
    const files = reason === "command" ? [...this.#files.values()] : await this.of(uris);
    await Promise.all(files.map((file) => file.hold(reason, since)));
    return this.realPaths();
  }

  realPaths(): Promise<string[]> {
    return Promise.all([...this.#files.values()].map(({ path }) => realPath(path)));
  }

  /** When the editor last wrote each file, by its real path. `unguarded` leaves out saves that commands paused for. */
  async saveTimes(unguarded: boolean): Promise<Record<string, number>> {
    const times: Record<string, number> = {};
    for (const file of this.#files.values()) {
      const at = unguarded ? file.saves.unguardedAt : file.saves.savedAt;
      if (at) times[await realPath(file.path)] = at;
    }
    return times;
  }

  /** Tells the person of saves that may have erased a revert. */
  warnOfSaves(uris: Uri[]): void {
    for (const { fsPath } of uris) {
      const name = basename(fsPath);
      warnOfFile(fsPath, t("You saved {name} while it was being restored. Check that it has both changes.", { name }));
    }
  }

  async flush(uris: Uri[]): Promise<void> {
    await Promise.all((await this.of(uris)).map((file) => file.flush()));
  }

  async merge(uris: Uri[]): Promise<void> {
    const changed = await this.of(uris);
    for (const file of this.#files.values()) file.release(changed.includes(file) ? "write" : "command");
    await Promise.all(changed.map((file) => file.reloaded()));
    await Promise.all(this.#dirty.map((file) => file.merge()));
  }

  /** Returns each file with a clash once. */
  takeClashes(): string[] {
    const clashed = [...this.#files.values()].filter(({ text }) => text.clashed);
    for (const file of clashed) file.text.clashed = false;
    return clashed.filter(({ document }) => hasMarkers(document.getText())).map(({ path }) => path);
  }

  async settle(uris: Uri[]): Promise<void> {
    await this.merge(uris);
    await Promise.all(this.#dirty.map((file) => file.settle()));
  }

  get #dirty(): OpenFile[] {
    return [...this.#files.values()].filter(({ unsaved }) => unsaved);
  }
}
