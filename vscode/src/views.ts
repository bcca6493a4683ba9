import { homedir } from "node:os";
import { basename } from "node:path";
import { EventEmitter, ViewColumn, window, workspace, type Uri, type WebviewPanel, type WebviewView } from "vscode";
import type { Place, Surroundings } from "../../web/src/editor/protocol";
import { Page, type PageServices } from "./page";

export const settingsPanelType = "archimedes.settingsPanel";

/** The folder of a file, or of the one being edited. A window without folders works in the home directory. */
export function folderFor(file = window.activeTextEditor?.document.uri): string {
  const folder = (file && workspace.getWorkspaceFolder(file)) ?? workspace.workspaceFolders?.[0];
  return folder?.uri.fsPath ?? homedir();
}

/** The Sessions and Settings views, and the one Settings panel. */
export class Views {
  readonly #changes = new EventEmitter<void>();
  /** Says that the folders, or what the Settings view shows, may have changed. */
  readonly onChange = this.#changes.event;
  readonly #services: PageServices;
  readonly #icon: Uri;
  readonly #pages = new Set<Page>();
  #settings?: { panel: WebviewPanel; page: Page };

  constructor(services: PageServices, icon: Uri) {
    this.#services = services;
    this.#icon = icon;
  }

  refresh(): void {
    this.#changes.fire();
  }

  /** The workspace's folders, and any others that sessions are open in. */
  static folders(others: string[]): Surroundings["folders"] {
    const own = workspace.workspaceFolders?.map(({ name, uri }) => ({ name, path: uri.fsPath })) ?? [];
    const extra = [...new Set(others)].filter((path) => !own.some((folder) => folder.path === path));
    return [...own, ...extra.map((path) => ({ name: basename(path), path }))];
  }

  chooseFolder(folder: string): void {
    for (const page of this.#pages) page.show({ ...page.place, folder });
  }

  fill(view: WebviewView, route: string): void {
    const [other] = this.#pages;
    const page = new Page(
      this.#services,
      { webview: view.webview, side: true },
      { folder: other?.place.folder ?? folderFor(), route },
    );
    this.#pages.add(page);
    view.onDidChangeVisibility(() => this.refresh());
    view.onDidDispose(() => {
      this.#pages.delete(page);
      page.dispose();
    });
  }

  /** Without a tab, an open panel stays at its own. It stays in its folder while it has unsaved changes. */
  openSettings(folder: string, tab?: string): void {
    if (!this.#settings) {
      const options = { retainContextWhenHidden: true, enableFindWidget: true };
      const panel = window.createWebviewPanel(settingsPanelType, "Archimedes", ViewColumn.Active, options);
      this.fillSettings(panel, { folder, route: `/settings/${tab ?? "models"}` });
      return;
    }
    const { panel, page } = this.#settings;
    page.show({
      folder: panel.title.startsWith("●") ? page.place.folder : folder,
      route: tab ? `/settings/${tab}` : page.place.route,
    });
    panel.reveal();
  }

  fillSettings(panel: WebviewPanel, place: Place): void {
    this.#settings?.panel.dispose(); // VS Code restores a hidden panel late
    panel.iconPath = this.#icon;
    const entitle = (title: string): void => {
      panel.title = title.replace(/^(● )?/, "$1Archimedes ");
      this.refresh();
    };
    const page = new Page(this.#services, { webview: panel.webview, side: false, entitle }, place);
    this.#settings = { panel, page };
    panel.onDidChangeViewState(() => this.refresh());
    panel.onDidDispose(() => {
      this.#settings = undefined;
      page.dispose();
      this.refresh();
    });
  }
}
