import { DiagnosticSeverity, languages, workspace, type Diagnostic, type Uri } from "vscode";
import { z } from "zod";
import { setting } from "../settings";
import type { Methods } from "./server";
import { describeDiagnostic, describeFile, file, method } from "./shapes";

/** One edit brings several reports: of syntax, of types, and of other files. */
const quietMs = 400;

export function count(diagnostics: Diagnostic[]): { errors: number; warnings: number } {
  const of = (wanted: DiagnosticSeverity): number => diagnostics.filter(({ severity }) => severity === wanted).length;
  return { errors: of(DiagnosticSeverity.Error), warnings: of(DiagnosticSeverity.Warning) };
}

/** A language server says nothing when it finds nothing, so an edit that changes no diagnostic uses up the patience. */
function settled(patienceMs: number): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      [last, quiet].forEach(clearTimeout);
      listening.dispose();
      resolve();
    };
    const last = setTimeout(end, patienceMs);
    let quiet: NodeJS.Timeout | undefined;
    const listening = languages.onDidChangeDiagnostics(() => {
      clearTimeout(quiet);
      quiet = setTimeout(end, quietMs);
    });
  });
}

/** Language servers look only at documents that are loaded. Reports whether one has yet to look at this one. */
async function load(uri: Uri, edited: boolean): Promise<boolean> {
  const loaded = workspace.textDocuments.some((document) => document.uri.fsPath === uri.fsPath);
  const document = await workspace.openTextDocument(uri).then(undefined, () => undefined); // new, binary or huge
  return document !== undefined && !/^(plaintext|markdown|ignore)$/.test(document.languageId) && (edited || !loaded);
}

export const diagnosticMethods: Methods = {
  getDiagnostics: method(z.object({ filePath: file.optional() }), ({ filePath }) => {
    const all = filePath ? [[filePath, languages.getDiagnostics(filePath)] as const] : languages.getDiagnostics();
    return all
      .filter(([, diagnostics]) => filePath ?? diagnostics.length > 0)
      .map(([uri, diagnostics]) => ({
        filePath: describeFile(uri).filePath,
        diagnostics: diagnostics.map(describeDiagnostic),
      }));
  }),

  /** The workspace's errors, once those of some files are up to date. The agent asks before an edit, and after. */
  getErrors: method(
    z.object({ filePaths: z.array(file), edited: z.boolean().default(false) }),
    async ({ filePaths, edited }) => {
      if (!setting("errorsAfterEdit")) return [];
      const due = await Promise.all(filePaths.map((uri) => load(uri, edited)));
      const patienceMs = setting("errorsAfterEditWait") * 1000;
      if (due.includes(true)) await settled(edited ? patienceMs : patienceMs / 2);
      return languages
        .getDiagnostics()
        .flatMap(([uri, diagnostics]) =>
          diagnostics
            .filter(({ severity }) => severity === DiagnosticSeverity.Error && uri.scheme === "file")
            .map(({ message, range }) => ({ filePath: uri.fsPath, message, line: range.start.line })),
        );
    },
  ),
};
