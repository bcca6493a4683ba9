import { randomUUID } from "node:crypto";
import { commands, Disposable, EventEmitter, window } from "vscode";
import type { chats as wire } from "../../web/src/wire/types.gen";
import type { Backend } from "./backend";
import type { Chat } from "./chat";
import { chatAt, sessionOf, type Chats } from "./chats";
import { setting, type Settings } from "./settings";
import type { Running, Terminals } from "./terminals";

/** Where a session is shown. */
export type Seat = Chat | Running;

const isTerminal = (seat: Seat): seat is Running => "terminal" in seat;
const idOf = (seat: Seat): string | undefined => (isTerminal(seat) ? seat.sessionId : sessionOf(seat.place));
export const folderOf = (seat: Seat): string => (isTerminal(seat) ? seat.folder : seat.place.folder);

/** Decides where a session is shown: once, and as the setting `ui` says. */
export class Seats {
  readonly #changes = new EventEmitter<void>();
  readonly onChange = this.#changes.event;
  readonly #terminals: Terminals;
  readonly #chats: Chats;
  readonly #backend: (folder: string) => Backend;
  /** The latest is last. */
  readonly #visited = new Set<Seat>();

  constructor(terminals: Terminals, chats: Chats, backend: (folder: string) => Backend) {
    this.#terminals = terminals;
    this.#chats = chats;
    this.#backend = backend;
  }

  watch(): Disposable {
    const visit = (seat?: Seat): void => {
      if (!seat) return;
      this.#visited.delete(seat);
      this.#visited.add(seat);
      this.#changes.fire();
    };
    return Disposable.from(
      this.#terminals.onChange(() => this.#changes.fire()),
      this.#chats.onChange(() => this.#changes.fire()),
      this.#chats.onVisit(visit),
      window.onDidChangeActiveTerminal((active) =>
        visit(this.#terminals.all.find(({ terminal }) => terminal === active)),
      ),
    );
  }

  /** The latest is last. */
  get all(): Seat[] {
    const order = [...this.#visited];
    return [...this.#terminals.all, ...this.#chats.all].sort((a, b) => order.indexOf(a) - order.indexOf(b));
  }

  get currentSession(): string | undefined {
    const seat = this.all.at(-1);
    return seat && idOf(seat);
  }

  /** Shows the latest seat of the kind that `ui` names, or else a new session. */
  async open(folder: string, { anywhere = false, ui = setting("ui") } = {}): Promise<Seat> {
    const kind = { terminal: this.#terminals.all, webview: this.#chats.panels, sidebar: [this.#chats.sidebar] }[
      ui
    ] as Seat[];
    const seat = this.all.findLast((seat) => kind.includes(seat) && (anywhere || folderOf(seat) === folder));
    return seat ? this.#reveal(seat) : this.create(folder, ui);
  }

  async create(folder: string, ui: Settings["ui"] = setting("ui")): Promise<Seat> {
    return ui === "terminal" ? this.#terminals.open(folder) : this.#chat(folder, randomUUID(), ui);
  }

  async createInNewWindow(folder: string): Promise<void> {
    const seat = await this.create(folder, setting("ui") === "terminal" ? "terminal" : "webview");
    await this.#reveal(seat);
    await commands.executeCommand("workbench.action.moveEditorToNewWindow");
  }

  /** A terminal cannot take over a draft, or a session that is open in the backend. */
  async resume(
    folder: string,
    { id, activity = "stored", unsent }: Partial<wire.Listed> & { id: string },
  ): Promise<Seat> {
    const [seat, ui] = [this.holding(id), setting("ui")];
    if (seat) return this.#reveal(seat);
    if (ui === "terminal" && activity === "stored" && !unsent) return this.#terminals.open(folder, ["--session", id]);
    return this.#chat(folder, id, ui);
  }

  holding(id: string): Seat | undefined {
    return this.all.find((seat) => idOf(seat) === id);
  }

  async vacate(id: string): Promise<void> {
    const seat = this.holding(id);
    if (seat && isTerminal(seat)) await this.#terminals.close(seat);
    else seat?.close();
  }

  /** Adds to the draft of the latest seat, or of a new one. `text` is given that seat's folder. */
  async insert(folder: string, text: (folder: string) => string): Promise<void> {
    const ui = setting("ui");
    const seat = this.all.at(-1) ?? (ui === "terminal" ? await this.create(folder) : undefined);
    const where = seat ? folderOf(seat) : folder;
    if (seat && isTerminal(seat)) {
      await this.#reveal(seat);
      await this.#terminals.paste(seat, text(where));
      return;
    }
    const chat = (seat && idOf(seat)) ?? randomUUID();
    await this.#backend(where).call("chats.insert", { chat, text: text(where) });
    await this.resume(where, { id: chat, unsent: true });
  }

  async #chat(folder: string, id: string, ui: Settings["ui"]): Promise<Seat> {
    if (ui !== "sidebar") return this.#chats.openPanel(chatAt(folder, id));
    this.#chats.sidebar.show(chatAt(folder, id));
    return this.#reveal(this.#chats.sidebar);
  }

  async #reveal(seat: Seat): Promise<Seat> {
    if (isTerminal(seat)) seat.terminal.show();
    else await seat.reveal();
    return seat;
  }
}
