import { Uri, window, type ExtensionContext } from "vscode";
import { Backend } from "./backend";
import { Activity } from "./bridge/activity";
import { Agents, type Agent } from "./bridge/agents";
import { bridgeMethods } from "./bridge/methods";
import { BridgeServer } from "./bridge/server";
import { Buffers } from "./buffers/buffers";
import { Chats } from "./chats";
import { CommitMessages } from "./commit";
import { UnsavedEdits } from "./edits";
import { Diffs } from "./files";
import { Launcher, launchKeys } from "./launch";
import { tightenModes } from "./modes";
import { attempt, complain, inform } from "./notices";
import { Review } from "./review/review";
import { Seats } from "./seats";
import { serveWith } from "./serve";
import { fingerprint, onChange } from "./settings";
import { Terminals, type Running } from "./terminals";
import { t } from "./texts";
import { folderFor, Views } from "./views";

/** The parts of the extension in one window. Nothing starts until it is used. */
export class Shell {
  readonly activity = new Activity();
  readonly agents = new Agents();
  readonly buffers = new Buffers();
  readonly diffs = new Diffs();
  readonly bridge: BridgeServer;
  readonly launcher: Launcher;
  readonly terminals: Terminals;
  readonly chats: Chats;
  readonly seats: Seats;
  readonly views: Views;
  readonly commits: CommitMessages;
  readonly edits: UnsavedEdits;
  readonly #backends = new Map<string, Backend>();
  readonly #log = window.createOutputChannel("Archimedes Chat RPC");

  constructor({ extensionUri, workspaceState, secrets, subscriptions }: ExtensionContext) {
    const icon = Uri.joinPath(extensionUri, "icons/spiral.svg");
    const services = {
      files: Uri.joinPath(extensionUri, "pages"),
      backend: this.backend,
      serve: serveWith(() => this),
    };
    this.bridge = new BridgeServer(() => bridgeMethods(this));
    this.launcher = new Launcher(extensionUri.fsPath, this.bridge);
    this.terminals = new Terminals(this.launcher, workspaceState, icon);
    this.chats = new Chats(services, workspaceState, icon, folderFor);
    this.seats = new Seats(this.terminals, this.chats, this.backend);
    this.views = new Views(services, icon);
    this.commits = new CommitMessages(this.launcher);
    this.edits = new UnsavedEdits(secrets);
    subscriptions.push(
      this.#log,
      ...[this.activity, this.diffs, this.terminals, this.seats].map((part) => part.watch()),
      new Review(this.agents, this.seats, this.diffs).watch(),
      this.buffers.watch(() => this.agents.all.length > 0),
      this.agents.onChange((agent) => this.#follow(agent)),
      tightenModes(this.agents),
      onChange(launchKeys, () => this.#relaunch()),
    );
  }

  readonly backend = (folder: string): Backend => {
    const known = this.#backends.get(folder);
    if (known) return known;
    const backend = new Backend(folder, this.launcher, this.#log);
    backend.onChange(({ unexpected }) => {
      // The other pages say it themselves. A chat may be hidden.
      if (unexpected && this.chats.all.some(({ place }) => place.folder === folder))
        complain(backend.failure ?? "", { [t("Restart")]: () => backend.start() });
    });
    this.#backends.set(folder, backend);
    return backend;
  };

  async close(): Promise<void> {
    this.commits.stop();
    this.terminals.end();
    await Promise.all([...this.#backends.values()].map((backend) => backend.stop()));
    await this.bridge.close();
  }

  /** Saving may format a file, so it waits until no agent has lines of it in mind. */
  #follow({ standing }: Agent): void {
    this.terminals.follow(standing);
    if (this.agents.all.every(({ standing }) => standing.status === "idle")) attempt(this.buffers.settle([]));
  }

  /** A restart would cut a run short, so whatever has a session open waits for the person. */
  #relaunch(): void {
    const isOutdated = ({ folder, launchedWith }: Backend | Running): boolean =>
      launchedWith !== fingerprint(launchKeys, folder);
    const restart = (backends: Backend[]): void =>
      attempt(Promise.all(backends.map((backend) => backend.restart())).then(() => this.views.refresh()));
    const all = [...this.#backends.values()].filter(isOutdated);
    const inUse = all.filter(({ hasChats }) => hasChats);
    const terminals = this.terminals.all.filter(isOutdated);
    restart(all.filter((backend) => !inUse.includes(backend)));
    if (inUse.length + terminals.length === 0) return;
    inform(t("Sessions take the changed settings when Archimedes restarts, which stops what they are doing."), {
      [t("Restart")]: async () => {
        restart(inUse);
        for (const running of terminals) await this.terminals.restart(running);
      },
    });
  }
}
