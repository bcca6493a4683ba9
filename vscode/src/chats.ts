import { commands, EventEmitter, window, type Memento, type Uri, type WebviewPanel, type WebviewView } from "vscode";
import type { Place } from "../../web/src/editor/protocol";
import { columnFor } from "./columns";
import type { Chat } from "./chat";
import { hiddenChat, isChatTab, panelType, type SavedPanel } from "./hidden";
import { Page, type PageServices } from "./page";

export const sidebarId = "archimedes.chatSidebar";
const stateKey = "sidebarChat";
const panelsKey = "chatPanels";
const maxTitle = 30;

export const chatAt = (folder: string, id: string): Place => ({ folder, route: `/chat/${id}` });
export const sessionOf = ({ route }: Place): string | undefined => /^\/chat\/(.+)/.exec(route)?.[1];

/** The chat panels, and the side bar's chat. A chat that works goes on without them. */
export class Chats {
  readonly #changes = new EventEmitter<void>();
  readonly onChange = this.#changes.event;
  readonly #visits = new EventEmitter<Chat>();
  /** Says that the person has come to one. */
  readonly onVisit = this.#visits.event;
  readonly sidebar: Chat;
  readonly #panels = new Map<Page, Chat>();
  readonly #services: PageServices;
  readonly #icon: Uri;
  readonly #state: Memento;
  /** The panels, the one that was last in view last. */
  readonly #titles = new Map<Chat, string>();
  /** Those from before a reload that VS Code has yet to restore, as it does once they are in view. */
  readonly #hidden = new Map<Chat, () => boolean>();
  #sidePage?: Page;

  constructor(services: PageServices, state: Memento, icon: Uri, folder: () => string) {
    this.#services = services;
    this.#icon = icon;
    this.#state = state;
    for (const saved of state.get<SavedPanel[]>(panelsKey, [])) {
      const { chat, hasTab } = hiddenChat(saved);
      this.#hidden.set(chat, hasTab);
      this.#titles.set(chat, saved.title);
    }
    const show = (place?: Place): void => {
      const left = this.sidebar.place;
      void state.update(stateKey, place);
      this.#sidePage?.show(this.sidebar.place);
      this.#leave(left);
    };
    this.sidebar = {
      get place() {
        return state.get<Place>(stateKey) ?? { folder: folder(), route: "/starter" };
      },
      reveal: async () => {
        await commands.executeCommand(`${sidebarId}.focus`);
        this.#sidePage?.focusComposer();
        this.#visits.fire(this.sidebar);
      },
      show,
      close: () => show(),
    };
  }

  get panels(): Chat[] {
    return [...this.#titles.keys()].filter((chat) => this.#hidden.get(chat)?.() ?? true);
  }

  get all(): Chat[] {
    return [...this.panels, this.sidebar].filter(({ place }) => sessionOf(place));
  }

  of(page: Page): Chat | undefined {
    return page === this.#sidePage ? this.sidebar : this.#panels.get(page);
  }

  openPanel(place: Place): Chat {
    const column = columnFor(isChatTab);
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    return this.fillPanel(window.createWebviewPanel(panelType, "Archimedes", column, options), place);
  }

  fillPanel(panel: WebviewPanel, place: Place): Chat {
    for (const hidden of this.#hidden.keys()) if (hidden.place.route === place.route) this.#forget(hidden);
    panel.iconPath = this.#icon;
    const entitle = (title: string): void => {
      const letters = Array.from(title || "Archimedes");
      panel.title = letters.slice(0, maxTitle).join("") + (letters.length > maxTitle ? "…" : "");
      this.#titles.set(chat, panel.title);
      this.#save();
    };
    const page = new Page(this.#services, { webview: panel.webview, side: false, entitle }, place);
    const chat: Chat = {
      get place() {
        return page.place;
      },
      reveal: () => {
        panel.reveal();
        page.focusComposer();
        return Promise.resolve();
      },
      show: (next) => {
        const left = page.place;
        page.show(next);
        this.#leave(left);
      },
      close: () => void panel.dispose(),
    };
    const visit = (): void => {
      if (panel.active) this.#titles.delete(chat);
      this.#titles.set(chat, panel.title);
      this.#save();
      if (panel.active) this.#visits.fire(chat);
    };
    panel.onDidChangeViewState(visit);
    panel.onDidDispose(() => {
      this.#panels.delete(page);
      this.#forget(chat);
      page.dispose();
      this.#leave(page.place);
    });
    this.#panels.set(page, chat);
    visit();
    return chat;
  }

  fillSidebar(view: WebviewView): void {
    const entitle = (title: string): void => {
      view.badge = title.startsWith("? ") ? { value: 1, tooltip: title.slice(2) } : undefined;
    };
    const page = new Page(this.#services, { webview: view.webview, side: true, entitle }, this.sidebar.place);
    this.#sidePage = page;
    view.onDidChangeVisibility(() => view.visible && this.#visits.fire(this.sidebar));
    view.onDidDispose(() => {
      this.#sidePage = undefined;
      page.dispose();
    });
  }

  #forget(chat: Chat): void {
    this.#hidden.delete(chat);
    this.#titles.delete(chat);
  }

  #save(): void {
    const saved = this.panels.map((chat): SavedPanel => ({ place: chat.place, title: this.#titles.get(chat) ?? "" }));
    void this.#state.update(panelsKey, saved);
  }

  /** Lets a terminal or another window have the session, unless it works. */
  #leave(place: Place): void {
    const [chat, backend] = [sessionOf(place), this.#services.backend(place.folder)];
    if (chat && backend.hasChats && !this.all.some((other) => sessionOf(other.place) === chat))
      void backend.call("sessions.release", { chat }).catch(() => undefined); // a backend reports its own end
    this.#save();
    this.#changes.fire();
  }
}
