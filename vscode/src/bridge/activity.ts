import { Disposable, languages, window, workspace, type TextEditor, type Uri } from "vscode";
import { describeFile } from "./shapes";

const maxNotifications = 100;

export interface Notification {
  type: string;
  /** In Unix milliseconds. */
  timestamp: number;
  filePath: string;
}

/** The Output view and the input box of a commit are text editors too. */
const isWork = (editor?: TextEditor): editor is TextEditor =>
  editor !== undefined && !/^(output|vscode-scm|comment)$/.test(editor.document.uri.scheme);

/** What the person has done in the editor. */
export class Activity {
  notifications: Notification[] = [];
  #latest = window.activeTextEditor;

  /** VS Code has no active editor while the person is in a chat or a terminal. This is the one that they left. */
  get editor(): TextEditor | undefined {
    const visible = window.visibleTextEditors.filter(isWork);
    const latest = visible.find(({ document }) => document === this.#latest?.document) ?? this.#latest;
    return [window.activeTextEditor, latest?.document.isClosed ? undefined : latest, ...visible].find(isWork);
  }

  watch(): Disposable {
    const visit = (type: string, editor?: TextEditor): void => {
      if (!isWork(editor)) return;
      if (editor === window.activeTextEditor) this.#latest = editor;
      this.#note(type, editor.document.uri);
    };
    return Disposable.from(
      window.onDidChangeActiveTextEditor((editor) => visit("active_editor_changed", editor)),
      window.onDidChangeTextEditorSelection(({ textEditor }) => visit("selection_changed", textEditor)),
      workspace.onDidSaveTextDocument(({ uri }) => this.#note("document_saved", uri)),
      languages.onDidChangeDiagnostics(({ uris }) =>
        uris.slice(-maxNotifications).forEach((uri) => this.#note("diagnostics_changed", uri)),
      ),
    );
  }

  #note(type: string, uri: Uri): void {
    this.notifications.push({ type, timestamp: Date.now(), ...describeFile(uri) });
    this.notifications.splice(0, this.notifications.length - maxNotifications);
  }
}
