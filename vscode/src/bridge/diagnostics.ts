import { stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import {
  commands,
  DiagnosticSeverity,
  languages,
  TabInputText,
  window,
  workspace,
  type Diagnostic,
  type Tab,
  type TextDocument,
  type Uri,
} from "vscode";
import { z } from "zod";
import type { Buffers } from "../buffers/buffers";
import { setting } from "../settings";
import type { Methods } from "./server";
import { describeDiagnostic, describeFile, file, method } from "./shapes";

/** One edit brings several reports: of syntax, of types, and of other files. */
const quietMs = 400;
/** The least that a closed file is given, since its language server may have to start. */
const closedFileMs = 10_000;
/** The most that a report on what was just typed is waited for. */
const typingMs = 1500;

export function count(diagnostics: Diagnostic[]): { errors: number; warnings: number } {
  const of = (wanted: DiagnosticSeverity): number => diagnostics.filter(({ severity }) => severity === wanted).length;
  return { errors: of(DiagnosticSeverity.Error), warnings: of(DiagnosticSeverity.Warning) };
}

function errors(): { filePath: string; message: string; line: number }[] {
  return languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) =>
      diagnostics
        .filter(({ severity }) => severity === DiagnosticSeverity.Error && uri.scheme === "file")
        .map(({ message, range }) => ({ filePath: uri.fsPath, message, line: range.start.line })),
    );
}

/**
 * Waits for a report that is news. Others say nothing of the change: they may be of an earlier text, or of a spelling
 * checker. A language server that finds nothing is silent, so that uses up the patience.
 */
function reported(patienceMs: number, isNews: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      [last, quiet].forEach(clearTimeout);
      listening.dispose();
      resolve();
    };
    const hear = (): void => {
      clearTimeout(quiet);
      if (isNews()) quiet = setTimeout(end, quietMs);
    };
    const last = setTimeout(end, patienceMs);
    let quiet: NodeJS.Timeout | undefined;
    const listening = languages.onDidChangeDiagnostics(hear);
    hear();
  });
}

const isCode = (document?: TextDocument): boolean =>
  document !== undefined && !/^(plaintext|markdown|ignore)$/.test(document.languageId);

const isFile = async (uri: Uri): Promise<boolean> => (await stat(uri.fsPath).catch(() => undefined))?.isFile() ?? false;

/** Language servers look only at documents that are loaded. One that is new, binary or huge cannot be. */
async function load(uri: Uri): Promise<TextDocument | undefined> {
  return (await isFile(uri)) ? workspace.openTextDocument(uri).then(undefined, () => undefined) : undefined;
}

function tabsOf(uri: Uri): Tab[] {
  return window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof TabInputText && input.uri.fsPath === uri.fsPath);
}

function describe(uri: Uri, diagnostics = languages.getDiagnostics(uri)): object {
  return { filePath: describeFile(uri).filePath, diagnostics: diagnostics.map(describeDiagnostic) };
}

/** Some servers, such as TypeScript's, check only files that have a tab, so a closed file gets one for a moment. */
async function check(uri: Uri): Promise<object> {
  const hasReport = (): boolean => languages.getDiagnostics(uri).length > 0;
  const hadTab = tabsOf(uri).length > 0; // one that has not been in view since a reload has no document
  const isLoaded = workspace.textDocuments.some((document) => document.uri.fsPath === uri.fsPath);
  if ((hadTab && isLoaded) || hasReport()) return describe(uri);
  if (!(await isFile(uri))) throw new Error(`there is no file ${uri.fsPath}`);
  if (!isCode(await load(uri))) return { ...describe(uri), note: "Not checked: the file is closed, and is not code." };
  if (!hadTab)
    await commands.executeCommand("vscode.open", uri, { background: true, preserveFocus: true, preview: false });
  const patienceMs = Math.max(closedFileMs, setting("errorsAfterEditWait") * 1000);
  await reported(patienceMs, hasReport);
  const note = hasReport() ? undefined : `The file was closed. No problem was reported in ${patienceMs / 1000} s.`;
  const found = { ...describe(uri), note };
  const unused = tabsOf(uri).filter(
    ({ isDirty, isActive, group }) => !isDirty && (!isActive || group.tabs.length === 1),
  );
  if (!hadTab) await window.tabGroups.close(unused, true);
  return found;
}

export function diagnosticMethods(buffers: Buffers): Methods {
  const kinds = (): string =>
    errors()
      .map(({ filePath, message }) => filePath + message)
      .sort()
      .join("\n");
  /** The errors before the latest edit, without their lines. */
  let before = "";
  /** What the person has just typed must not pass for the agent's mistake. */
  const awaitTyping = async (uris: Uri[], patienceMs: number): Promise<void> => {
    const typedAt = Math.max(0, ...(await buffers.of(uris)).map((f) => (f.unsaved ? f.changedAt : 0)));
    await delay(Math.max(typedAt + Math.min(patienceMs, typingMs) - Date.now(), 0));
  };
  return {
    getDiagnostics: method(z.object({ filePath: file.optional() }), async ({ filePath }) =>
      filePath
        ? [await check(filePath)]
        : languages.getDiagnostics().flatMap(([uri, found]) => (found.length > 0 ? [describe(uri, found)] : [])),
    ),

    /** The workspace's errors, once those of some files are up to date. The agent asks before an edit, and after. */
    getErrors: method(
      z.object({ filePaths: z.array(file), edited: z.boolean().default(false) }),
      async ({ filePaths, edited }) => {
        if (!setting("errorsAfterEdit")) return [];
        const loaded = new Set(workspace.textDocuments);
        const code = (await Promise.all(filePaths.map(load))).flatMap((found) =>
          found && isCode(found) ? [found] : [],
        );
        const patienceMs = setting("errorsAfterEditWait") * 1000;
        const known = edited ? before : kinds();
        if (code.some((document) => edited || !loaded.has(document)))
          await reported(edited ? patienceMs : patienceMs / 2, () => kinds() !== known);
        else if (code.length > 0) await awaitTyping(filePaths, patienceMs);
        before = kinds();
        return errors();
      },
    ),
  };
}
