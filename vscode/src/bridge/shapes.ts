import { homedir } from "node:os";
import { resolve } from "node:path";
import {
  DiagnosticSeverity,
  Position,
  Range,
  Uri,
  workspace,
  type Diagnostic,
  type Location,
  type LocationLink,
  type TextDocument,
  type TextEditor,
} from "vscode";
import { z } from "zod";

// What requests hold. Lines and characters count from 0.

export const file = z
  .string()
  .min(1)
  .transform((path) => Uri.file(resolve(workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir(), path)));
export const position = z
  .object({ line: z.int().min(0), character: z.int().min(0) })
  .transform(({ line, character }) => new Position(line, character));
export const range = z.object({ start: position, end: position }).transform(({ start, end }) => new Range(start, end));

export const inFile = z.object({ filePath: file });
export const atPosition = z.object({ filePath: file, position });
export const inRange = z.union([
  z.object({ filePath: file, selection: range }),
  z
    .object({ filePath: file, start: position, end: position })
    .transform(({ filePath, start, end }) => ({ filePath, selection: new Range(start, end) })),
]);

/** A method whose parameters are checked first. */
export function method<Shape extends z.ZodType>(
  shape: Shape,
  run: (params: z.output<Shape>, gone: AbortSignal) => unknown,
): (params: unknown, gone: AbortSignal) => unknown {
  return (params, gone) => run(shape.parse(params), gone);
}

// What answers hold. VS Code's own classes turn into JSON of another shape.

export function describeRange({ start, end }: Range): object {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

export function describeFile(uri: Uri): { filePath: string; fileUri: string } {
  return { filePath: uri.fsPath, fileUri: uri.toString() };
}

export function describeDocument({ uri, languageId, isDirty }: TextDocument): object {
  return { ...describeFile(uri), languageId, isDirty };
}

export function describeSelection({ document, selection }: TextEditor): object {
  const { uri, languageId } = document;
  return {
    text: document.getText(selection),
    isEmpty: selection.isEmpty,
    ...describeFile(uri),
    languageId,
    ...describeRange(selection),
  };
}

export function describeLocation(location: Location | LocationLink): object {
  const [uri, range] =
    "uri" in location
      ? [location.uri, location.range]
      : [location.targetUri, location.targetSelectionRange ?? location.targetRange];
  return { ...describeFile(uri), range: describeRange(range) };
}

export function describeDiagnostic({ severity, message, source, code, range, relatedInformation }: Diagnostic): object {
  return {
    severity,
    severityLabel: DiagnosticSeverity[severity].toLowerCase(),
    message,
    source,
    code: typeof code === "object" ? code.value : code,
    range: describeRange(range),
    relatedInformation: relatedInformation?.map(({ message, location }) => ({
      message,
      ...describeLocation(location),
    })),
  };
}
