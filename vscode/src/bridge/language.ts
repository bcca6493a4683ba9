import { randomUUID } from "node:crypto";
import {
  commands,
  SymbolKind,
  workspace,
  WorkspaceEdit,
  type CodeAction,
  type Command,
  type DocumentSymbol,
  type Hover,
  type Location,
  type LocationLink,
  type Range,
  type SymbolInformation,
  type TextEdit,
  type Uri,
} from "vscode";
import { z } from "zod";
import type { Methods } from "./server";
import { atPosition, describeLocation, describeRange, inFile, inRange, method } from "./shapes";

/** Those of the last request, which are good only until the text changes. */
const offered = new Map<string, CodeAction | Command>();

/** Asks the providers of one kind about a document, which must be loaded for that. */
async function provided<T>(kind: string, uri: Uri, ...rest: unknown[]): Promise<T[]> {
  await workspace.openTextDocument(uri);
  return (await commands.executeCommand<T[] | undefined>(`vscode.execute${kind}Provider`, uri, ...rest)) ?? [];
}

function locations(kind: string): Methods[string] {
  return method(atPosition, async ({ filePath, position }) =>
    (await provided<Location | LocationLink>(kind, filePath, position)).map(describeLocation),
  );
}

function describeSymbol(symbol: DocumentSymbol | SymbolInformation): object {
  const named = { name: symbol.name, kind: SymbolKind[symbol.kind] };
  return "children" in symbol
    ? {
        ...named,
        detail: symbol.detail,
        range: describeRange(symbol.range),
        children: symbol.children.map(describeSymbol),
      }
    : { ...named, containerName: symbol.containerName, ...describeLocation(symbol.location) };
}

async function format(uri: Uri, range?: Range): Promise<object> {
  const settings = workspace.getConfiguration("editor", await workspace.openTextDocument(uri));
  const options = { tabSize: settings.get("tabSize"), insertSpaces: settings.get("insertSpaces") };
  const edits = await (range
    ? provided<TextEdit>("FormatRange", uri, range, options)
    : provided<TextEdit>("FormatDocument", uri, options));
  const edit = new WorkspaceEdit();
  edit.set(uri, edits);
  return { applied: await workspace.applyEdit(edit), edits: edits.length };
}

async function execute(action: CodeAction | Command): Promise<object> {
  const applied = !("edit" in action && action.edit) || (await workspace.applyEdit(action.edit));
  const command = typeof action.command === "string" ? (action as Command) : action.command;
  if (applied && command) await commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
  return { applied };
}

export const languageMethods: Methods = {
  getDefinitions: locations("Definition"),
  getTypeDefinitions: locations("TypeDefinition"),
  getImplementations: locations("Implementation"),
  getDeclarations: locations("Declaration"),
  getReferences: locations("Reference"),
  getHover: method(atPosition, async ({ filePath, position }) =>
    (await provided<Hover>("Hover", filePath, position)).map(({ contents, range }) => ({
      contents: contents.map((part) => (typeof part === "string" ? part : (part as { value: string }).value)),
      range: range && describeRange(range),
    })),
  ),
  getDocumentSymbols: method(inFile, async ({ filePath }) =>
    (await provided<DocumentSymbol>("DocumentSymbol", filePath)).map(describeSymbol),
  ),
  getWorkspaceSymbols: method(z.object({ query: z.string() }), async ({ query }) =>
    (await commands.executeCommand<SymbolInformation[]>("vscode.executeWorkspaceSymbolProvider", query)).map(
      describeSymbol,
    ),
  ),

  formatDocument: method(inFile, ({ filePath }) => format(filePath)),
  formatRange: method(inRange, ({ filePath, selection }) => format(filePath, selection)),

  getCodeActions: method(inRange, async ({ filePath, selection }) => {
    const resolveAtMost = 50;
    const actions = await provided<CodeAction>("CodeAction", filePath, selection, undefined, resolveAtMost);
    offered.clear();
    return actions.map((action) => {
      const id = randomUUID();
      offered.set(id, action);
      return {
        id,
        title: action.title,
        kind: action.kind?.value,
        isPreferred: action.isPreferred,
        disabled: action.disabled?.reason,
      };
    });
  }),
  executeCodeAction: method(z.object({ actionId: z.string() }), ({ actionId }) => {
    const action = offered.get(actionId);
    if (!action) throw new Error("there is no such action: call getCodeActions again");
    offered.clear();
    return execute(action);
  }),
};
