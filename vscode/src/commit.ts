import { once } from "node:events";
import { text } from "node:stream/consumers";
import { commands, extensions, ProgressLocation, window, type SourceControl, type Uri } from "vscode";
import type { Launcher } from "./launch";
import { setting } from "./settings";
import { t } from "./texts";

/** What we use of the built-in Git extension's API, version 1. */
interface Repository {
  rootUri: Uri;
  inputBox: { value: string };
  ui: { selected: boolean };
}
interface Git {
  getAPI(version: 1): { repositories: Repository[]; getRepository(file: Uri): Repository | null };
}

async function findRepository(file = window.activeTextEditor?.document.uri): Promise<Repository> {
  const git = (await extensions.getExtension<Git>("vscode.git")?.activate())?.getAPI(1);
  const all = git?.repositories ?? [];
  const found = (file && git?.getRepository(file)) ?? all.find(({ ui }) => ui.selected) ?? all[0];
  if (!found) throw new Error(t("No git repository is open."));
  return found;
}

/** Has `archimedes commit-message` fill the input box of the Source Control view. */
export class CommitMessages {
  readonly #launcher: Launcher;
  #running?: AbortController;
  /** The last message that was written, which is no hint for the next. */
  #written = "";

  constructor(launcher: Launcher) {
    this.#launcher = launcher;
  }

  async generate(source?: SourceControl): Promise<void> {
    if (this.#running) return;
    const { signal } = (this.#running = new AbortController());
    try {
      await commands.executeCommand("setContext", "archimedes.isGeneratingCommit", true);
      const { rootUri, inputBox } = await findRepository(source?.rootUri);
      const typed = inputBox.value;
      const message = await window.withProgress({ location: ProgressLocation.SourceControl }, () =>
        this.#write(rootUri.fsPath, typed === this.#written ? "" : typed, signal),
      );
      if (signal.aborted) return;
      // What was typed meanwhile stays.
      inputBox.value = inputBox.value === typed ? message : `${message}\n\n${inputBox.value}`;
      this.#written = message;
    } finally {
      this.#running = undefined;
      await commands.executeCommand("setContext", "archimedes.isGeneratingCommit", false);
    }
  }

  stop(): void {
    this.#running?.abort();
  }

  async #write(root: string, hint: string, stopped: AbortSignal): Promise<string> {
    const child = await this.#launcher.spawn(root, [
      "commit-message",
      `--language=${setting("commitLanguage")}`,
      `--model=${setting("commitModel")}`,
      `--prompt=${setting("commitMessagePrompt")}`,
      "--",
      hint,
    ]);
    if (stopped.aborted) child.kill();
    stopped.addEventListener("abort", () => child.kill());
    const [message, complaint] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    if (child.exitCode !== 0 && !stopped.aborted)
      throw new Error(t("No commit message was written. {why}", { why: complaint.trim() }));
    return message.trim();
  }
}
