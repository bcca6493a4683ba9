import { join } from "node:path";
import { commands, ProcessExecution, Task, tasks, TaskScope, window, type SourceControl, type Uri } from "vscode";
import manifest from "../package.json";
import { excerpt, mention, openOrCreate } from "./files";
import { inform } from "./notices";
import type { Shell } from "./shell";
import { t } from "./texts";
import { folderFor } from "./views";

/** As a task, its terminal stays to show how it went. */
function updateOf(pi: string): Task {
  return new Task(
    { type: "process" },
    TaskScope.Workspace,
    "pi update",
    "Archimedes",
    new ProcessExecution(pi, ["update"]),
  );
}

/** The commands, by the ends of their ids. */
export function commandsOf(shell: Shell): Record<string, (...args: never[]) => unknown> {
  const { seats, views, commits, activity, launcher } = shell;
  const here = (): string => folderFor(activity.editor?.document.uri);
  const openUserFile = async (name: string, empty: string): Promise<void> => {
    const { agentDir } = await shell.backend(here()).call("studio.about", {});
    await openOrCreate(join(agentDir, name), empty);
  };
  const noFile = (): never => {
    throw new Error(t("No file is open."));
  };
  return {
    open: () => seats.open(here(), { anywhere: !window.activeTextEditor }),
    openInNewWindow: () => seats.createInNewWindow(here()),
    openInSidebar: () => seats.open(here(), { anywhere: true, ui: "sidebar" }),
    openInFolder: (folder?: Uri) => seats.create(folder?.fsPath ?? here()),

    addSelectionToChat: () => {
      const editor = activity.editor ?? noFile();
      return seats.insert(here(), (folder) => excerpt(folder, editor));
    },
    addFileToChat: (clicked?: Uri, selected?: unknown) => {
      const first = clicked ?? activity.editor?.document.uri ?? noFile();
      const files = Array.isArray(selected) && selected.length > 0 ? (selected as Uri[]) : [first];
      return seats.insert(folderFor(first), (folder) => files.map((file) => mention(folder, file)).join(""));
    },

    openSettings: (tab?: unknown) => views.openSettings(here(), typeof tab === "string" ? tab : undefined),
    openSettingsJson: () => openUserFile("settings.json", "{}\n"),
    openModelsJson: () => openUserFile("models.json", '{\n  "providers": {}\n}\n'),
    upgrade: async () => {
      const { path, bundled, pi } = launcher.program(here());
      if (pi) {
        await tasks.executeTask(updateOf(pi));
        return;
      }
      if (!bundled) {
        inform(t("This window runs {path}. To upgrade, replace that file with a newer release, and reload.", { path }));
        return;
      }
      inform(
        t("Archimedes {version} came with this extension, and is upgraded with it.", { version: manifest.version }),
        {
          [t("Install from VSIX…")]: () => commands.executeCommand("workbench.extensions.action.installVSIX"),
        },
      );
    },

    generateGitCommitMessage: (source?: SourceControl) => commits.generate(source),
    abortGitCommitMessage: () => commits.stop(),
  };
}
