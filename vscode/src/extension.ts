import {
  commands,
  StatusBarAlignment,
  window,
  type Disposable,
  type ExtensionContext,
  type StatusBarItem,
  type WebviewPanel,
  type WebviewView,
} from "vscode";
import type { Place } from "../../web/src/editor/protocol";
import { sidebarId } from "./chats";
import { commandsOf } from "./commands";
import { panelType } from "./hidden";
import { attempt, complain } from "./notices";
import { Shell } from "./shell";
import { messageOf, t } from "./texts";
import { settingsPanelType } from "./views";

let shell: Shell | undefined;

function view(id: string, resolveWebviewView: (view: WebviewView) => void): Disposable {
  return window.registerWebviewViewProvider(
    id,
    { resolveWebviewView },
    { webviewOptions: { retainContextWhenHidden: true } },
  );
}

/** Brings panels of a type back after a reload. */
function revived(type: string, fill: (panel: WebviewPanel, place: Place) => unknown): Disposable {
  return window.registerWebviewPanelSerializer(type, {
    deserializeWebviewPanel: (panel, place?: Place) => {
      if (place) fill(panel, place);
      else panel.dispose();
      return Promise.resolve();
    },
  });
}

function command(name: string, run: (...args: never[]) => unknown): Disposable {
  return commands.registerCommand(`archimedes.${name}`, async (...args: never[]) => {
    try {
      await run(...args);
    } catch (error) {
      complain(messageOf(error));
    }
  });
}

function statusBarItem(): StatusBarItem {
  const item = window.createStatusBarItem("archimedes.status", StatusBarAlignment.Right);
  Object.assign(item, {
    name: "Archimedes",
    text: "$(sparkle) Archimedes",
    tooltip: t("Open the settings of Archimedes"),
    command: "archimedes.openSettings",
  });
  item.show();
  return item;
}

export function activate(context: ExtensionContext): void {
  const { chats, views, terminals } = (shell = new Shell(context));
  context.subscriptions.push(
    ...Object.entries(commandsOf(shell)).map(([name, run]) => command(name, run)),
    view("archimedes.sessions", (view) => views.fill(view, "/sessions")),
    view("archimedes.settings", (view) => views.fill(view, "/overview")),
    view(sidebarId, (view) => chats.fillSidebar(view)),
    revived(panelType, (panel, place) => chats.fillPanel(panel, place)),
    revived(settingsPanelType, (panel, place) => views.fillSettings(panel, place)),
    statusBarItem(),
  );
  attempt(terminals.restore());
}

export async function deactivate(): Promise<void> {
  await shell?.close();
}
