import { mkdir, stat, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve } from "node:path";
import { commands, Disposable, Range, RelativePattern, Uri, window, workspace, type TextEditor } from "vscode";
import type { FileRef } from "../../web/src/editor/protocol";
import { besideChat } from "./columns";
import { expand } from "./program";
import { t } from "./texts";

const scheme = "archimedes-before";

async function isFile(path: string): Promise<boolean> {
  return stat(path).then(
    (found) => found.isFile(),
    () => false,
  );
}

/** Finds a file from a folder. A name with a line may also be the end of one path in it, as compilers print them. */
export async function findFile(folder: string, { name, line }: FileRef): Promise<string | undefined> {
  if (/^[/\\]{2}/.test(name)) return undefined; // Windows would sign in to that host
  const path = resolve(folder, expand(name));
  if (await isFile(path)) return path;
  if (!line || !/^\w[\w./-]*$/.test(name)) return undefined;
  const found = await workspace.findFiles(new RelativePattern(folder, `**/${name}`), "**/node_modules/**", 2);
  return found.length === 1 ? found[0]?.fsPath : undefined;
}

export async function openFile(folder: string, file: FileRef): Promise<void> {
  const path = await findFile(folder, file);
  if (!path) throw new Error(t("There is no file {name}.", { name: file.name }));
  const [line, column] = [Math.max((file.line ?? 1) - 1, 0), Math.max((file.column ?? 1) - 1, 0)];
  const selection = file.line ? new Range(line, column, line, column) : undefined;
  await commands.executeCommand("vscode.open", Uri.file(path), { ...besideChat(), selection });
}

export async function openOrCreate(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (!(await isFile(path))) await writeFile(path, content, { flag: "wx", mode: 0o600 });
  await window.showTextDocument(Uri.file(path), besideChat());
}

/** Shows changed files in VS Code's diff editor. */
export class Diffs {
  readonly #texts = new Map<string, string>();
  #count = 0;

  watch(): Disposable {
    return Disposable.from(
      workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: ({ query }) => this.#texts.get(query) ?? "",
      }),
      workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && this.#texts.delete(uri.query)),
    );
  }

  async open(path: string, before: string): Promise<void> {
    const [file, query] = [Uri.file(path), String(++this.#count)];
    this.#texts.set(query, before);
    const after = (await isFile(path)) ? file : file.with({ scheme });
    const title = t("{name} (changes by Archimedes)", { name: basename(path) });
    await commands.executeCommand("vscode.diff", file.with({ scheme, query }), after, title, besideChat());
  }
}

function nameIn(folder: string, file: Uri): string {
  const inside = relative(folder, file.fsPath) || ".";
  return inside.startsWith("..") || isAbsolute(inside) ? file.fsPath : inside.replaceAll("\\", "/");
}

/** A file as the composer names it. */
export function mention(folder: string, file: Uri): string {
  const name = nameIn(folder, file);
  return /\s/.test(name) ? `@"${name}" ` : `@${name} `;
}

/** The selected text under its place, or the line of the caret. It has the text, which may be unsaved. */
export function excerpt(folder: string, { document, selection }: TextEditor): string {
  const range = selection.isEmpty ? document.lineAt(selection.start).range : selection;
  const text = document.getText(range).replaceAll("\r\n", "\n").replace(/\n$/, "");
  const [first, last] = [range.start.line + 1, range.start.line + text.split("\n").length];
  const name = document.isUntitled ? document.fileName : nameIn(folder, document.uri);
  const fence = (text.match(/`{3,}/g) ?? []).reduce(
    (longest, run) => (run.length >= longest.length ? run + "`" : longest),
    "```",
  );
  return `${name}:${first}${last > first ? `-${last}` : ""}\n${fence}${document.languageId}\n${text}\n${fence}\n`;
}
