import { languages, TabInputText, window, workspace, WorkspaceEdit, type TextDocument, type Uri } from "vscode";
import { z } from "zod";
import type { Buffers } from "../buffers/buffers";
import { writer } from "../buffers/writers";
import { complain, inform, warn } from "../notices";
import type { Parts } from "../parts";
import type { Terminals } from "../terminals";
import type { Activity } from "./activity";
import { standing, type Agents } from "./agents";
import { count, diagnosticMethods } from "./diagnostics";
import { languageMethods } from "./language";
import type { Methods } from "./server";
import {
  describeDocument,
  describeFile,
  describeRange,
  describeSelection,
  file,
  inFile,
  method,
  range,
} from "./shapes";

function openEditors(): object[] {
  return window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input, isActive, isDirty, group }) =>
      input instanceof TabInputText
        ? [{ ...describeFile(input.uri), isActive, isDirty, viewColumn: group.viewColumn }]
        : [],
    );
}

function workspaceFolders(): object[] {
  return workspace.workspaceFolders?.map(({ name, uri }) => ({ name, ...describeFile(uri) })) ?? [];
}

const documentMethods: Methods = {
  getOpenEditors: openEditors,
  getWorkspaceFolders: workspaceFolders,
  openFile: method(
    inFile.extend({
      preview: z.boolean().optional(),
      preserveFocus: z.boolean().optional(),
      selection: range.optional(),
    }),
    async ({ filePath, ...options }) => describeDocument((await window.showTextDocument(filePath, options)).document),
  ),
  applyWorkspaceEdit: method(
    z.object({ edits: z.array(z.object({ filePath: file, range, newText: z.string() })) }),
    async ({ edits }) => {
      const edit = new WorkspaceEdit();
      for (const { filePath, range, newText } of edits) edit.replace(filePath, range, newText);
      return { applied: await workspace.applyEdit(edit) };
    },
  ),
  showNotification: method(
    z.object({ message: z.string(), type: z.enum(["info", "warning", "error"]).default("info") }),
    ({ message, type }) => ({ info: inform, warning: warn, error: complain })[type](message),
  ),
};

function bufferMethods(buffers: Buffers): Methods {
  const inFiles = z.object({ filePaths: z.array(file) });
  const unsaved = async (uri: Uri): Promise<TextDocument[]> => {
    const documents = [];
    for (const open of await buffers.of([uri])) if (await open.isSurelyUnsaved()) documents.push(open.document);
    return documents;
  };
  const dirtiness = async (uri: Uri): Promise<object> => ({
    ...describeFile(uri),
    isDirty: (await unsaved(uri)).length > 0,
  });
  return {
    checkDocumentDirty: method(inFile, ({ filePath }) => dirtiness(filePath)),
    saveDocument: method(inFile, async ({ filePath }) => {
      for (const document of await unsaved(filePath)) await document.save();
      return dirtiness(filePath);
    }),
    getUnsaved: () => buffers.unsaved(),
    getSaveTimes: method(z.object({ unguarded: z.boolean() }), ({ unguarded }) => buffers.saveTimes(unguarded)),
    // The answer has the files to keep away from, or none.
    shouldPause: method(writer, async (asker, gone) =>
      (await buffers.writers.shouldPause(asker, gone)) ? buffers.realPaths() : [],
    ),
    holdSaves: method(inFiles.extend({ since: z.number(), pauses: z.boolean() }), ({ filePaths, since, pauses }) =>
      buffers.hold(filePaths, since, pauses),
    ),
    warnOfSaves: method(inFiles, ({ filePaths }) => buffers.warnOfSaves(filePaths)),
    flushBuffers: method(inFiles, ({ filePaths }) => buffers.flush(filePaths)),
    mergeBuffers: method(inFiles, ({ filePaths }) => buffers.merge(filePaths).then(() => buffers.takeClashes())),
    settleBuffers: method(inFiles, ({ filePaths }) => buffers.settle(filePaths)),
  };
}

function activityMethods(activity: Activity): Methods {
  const selection = (): object | undefined => activity.editor && describeSelection(activity.editor);
  return {
    getCurrentSelection: selection,
    getLatestSelection: selection,
    getEditorState: () => ({
      workspaceFolders: workspaceFolders(),
      activeEditor: activity.editor ? describeDocument(activity.editor.document) : null,
      currentSelection: selection() ?? null,
      openEditors: openEditors(),
    }),
    getStatus: () => {
      if (!activity.editor) return {};
      const { document, selection } = activity.editor;
      return {
        ...describeDocument(document),
        selection: describeRange(selection),
        ...count(languages.getDiagnostics(document.uri)),
      };
    },
    getNotifications: method(
      z.object({ since: z.number().default(0), limit: z.int().min(1).default(100) }),
      ({ since, limit }) => activity.notifications.filter(({ timestamp }) => timestamp > since).slice(-limit),
    ),
    clearNotifications: () => ({ cleared: activity.notifications.splice(0).length }),
  };
}

function terminalMethods(terminals: Terminals): Methods {
  const terminal = z.object({ terminalId: z.string() });
  return {
    reportTerminalSession: method(
      terminal.extend({ sessionFile: z.string(), sessionId: z.string().optional() }),
      ({ terminalId, ...session }) => terminals.report(terminalId, { ...session, status: "idle" }),
    ),
    reportSessionStatus: method(
      terminal.extend({ status: z.enum(["running", "idle", "closed"]) }),
      ({ terminalId, status }) => terminals.report(terminalId, { status }),
    ),
  };
}

function agentMethods(agents: Agents): Methods {
  const agent = z.object({ agentId: z.string() });
  return {
    reportAgent: method(agent.extend({ standing }), ({ agentId, standing }) => agents.report(agentId, standing)),
    takeCommands: method(agent, ({ agentId }, gone) => agents.takeCommands(agentId, gone)),
    answerCommand: method(
      agent.extend({ id: z.string(), data: z.unknown().optional(), error: z.string().optional() }),
      ({ agentId, id, ...answer }) => agents.answer(agentId, id, answer),
    ),
  };
}

export function bridgeMethods({ activity, agents, buffers, terminals }: Parts): Methods {
  return {
    ...documentMethods,
    ...bufferMethods(buffers),
    ...diagnosticMethods(buffers),
    ...languageMethods,
    ...activityMethods(activity),
    ...terminalMethods(terminals),
    ...agentMethods(agents),
  };
}
