import { commands, Uri, window } from "vscode";
import { besideChat } from "./columns";
import { inert, messageOf, t } from "./texts";

/** The buttons of a notification, by their labels. */
type Actions = Record<string, () => unknown>;

function offer(shown: Thenable<string | undefined>, actions: Actions): void {
  // A window that closes cancels its notifications, and to report that would show another.
  attempt(
    shown.then(
      (label) => label && actions[label]?.(),
      () => undefined,
    ),
  );
}

export function inform(text: string, actions: Actions = {}): void {
  offer(window.showInformationMessage(inert(text), ...Object.keys(actions)), actions);
}

export function warn(text: string, actions: Actions = {}): void {
  offer(window.showWarningMessage(inert(text), ...Object.keys(actions)), actions);
}

/** Without its button, VS Code would cut the text off after a line. */
export function warnOfFile(path: string, text: string): void {
  warn(text, { [t("Show the File")]: () => commands.executeCommand("vscode.open", Uri.file(path), besideChat()) });
}

export function complain(text: string, actions: Actions = {}): void {
  offer(window.showErrorMessage(inert(text), ...Object.keys(actions)), actions);
}

/** Lets work go on in the background, and shows it if it fails. */
export function attempt(work: Thenable<unknown>): void {
  work.then(undefined, (error: unknown) => complain(messageOf(error)));
}
