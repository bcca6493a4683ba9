import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import {
  EventEmitter,
  TabInputTerminal,
  TerminalExitReason,
  window,
  type Disposable,
  type Memento,
  type Terminal,
  type Uri,
} from "vscode";
import { columnFor } from "./columns";
import type { Launcher } from "./launch";
import { complain } from "./notices";
import { t } from "./texts";

const stateKey = "terminalSessions";
/** How long a program gets to start before text is pasted into it, or to end before its session is touched. */
const patienceMs = 5000;

interface Saved {
  folder: string;
  sessionFile?: string;
  pid?: number;
}

export interface Running extends Saved {
  terminal: Terminal;
  sessionId?: string;
  status: "starting" | "idle" | "running" | "closed";
}

/** The terminals that run the agent. Each ends with the window, and is opened again on its session. */
export class Terminals {
  readonly #changes = new EventEmitter<void>();
  readonly onChange = this.#changes.event;
  readonly #all = new Map<string, Running>();
  readonly #launcher: Launcher;
  readonly #state: Memento;
  readonly #icon: Uri;
  #ending = false;

  constructor(launcher: Launcher, state: Memento, icon: Uri) {
    this.#launcher = launcher;
    this.#state = state;
    this.#icon = icon;
  }

  get all(): Running[] {
    return [...this.#all.values()];
  }

  watch(): Disposable {
    return window.onDidCloseTerminal((terminal) => {
      const [id, running] = [...this.#all].find(([, running]) => running.terminal === terminal) ?? [];
      const { reason, code = 0 } = terminal.exitStatus ?? {};
      if (!id || !running || this.#ending || reason === TerminalExitReason.Shutdown) return;
      this.#all.delete(id);
      this.#changed();
      // A program that is killed may have no code, but it has not said that it closes.
      if (reason !== TerminalExitReason.Process || running.status === "closed") return;
      const text =
        running.status === "starting"
          ? t("Archimedes did not start (exit code {code}). Check archimedes.args.", { code })
          : t("Archimedes has stopped in its terminal.");
      complain(text, { [t("Restart")]: () => this.#resume(running) });
    });
  }

  async restore(): Promise<void> {
    const all = this.#state.get<Saved[]>(stateKey, []).filter(({ folder }) => existsSync(folder));
    await until(() => !all.some(({ pid }) => isAlive(pid))); // or each would continue a copy of its session
    for (const saved of all) await this.#resume(saved, true);
  }

  /** A VS Code in a browser goes before it has closed its terminals. */
  end(): void {
    this.#ending = true;
    for (const { pid } of this.all) if (pid && isAlive(pid)) process.kill(pid);
  }

  async open(folder: string, args: string[] = [], quietly = false): Promise<Running> {
    const id = randomUUID();
    const [shellPath, ...flags] = this.#launcher.terminal();
    const terminal = window.createTerminal({
      // It has no name, so that its tab can follow the program's title.
      shellPath,
      shellArgs: [...flags, ...args],
      env: await this.#launcher.env(id),
      cwd: folder,
      iconPath: this.#icon,
      isTransient: true, // one that outlived the window would have the old bridge
      location: { viewColumn: columnFor((input) => input instanceof TabInputTerminal), preserveFocus: quietly },
    });
    const running: Running = { terminal, folder, status: "starting" };
    this.#all.set(id, running);
    this.#changed();
    running.pid = await terminal.processId;
    this.#changed();
    return running;
  }

  report(id: string, news: Partial<Running>): void {
    const running = this.#all.get(id);
    if (!running) throw new Error("there is no such terminal");
    Object.assign(running, news);
    this.#changed();
  }

  /** Returns once the program has let go of its session. */
  async close({ terminal, pid }: Running): Promise<void> {
    terminal.dispose();
    await until(() => !isAlive(pid));
  }

  async paste(running: Running, text: string): Promise<void> {
    await until(() => running.status !== "starting");
    running.terminal.sendText(`\x1b[200~${text.replace(/[^\P{Cc}\n\t]/gu, "")}\x1b[201~`, false);
  }

  async #resume({ folder, sessionFile }: Saved, quietly = false): Promise<void> {
    const saved = sessionFile !== undefined && existsSync(sessionFile); // it is written with the first message
    const running = await this.open(folder, saved ? ["--session", sessionFile] : [], quietly);
    running.sessionFile ??= sessionFile;
    this.#changed();
  }

  #changed(): void {
    const saved: Saved[] = this.all.map(({ folder, sessionFile, pid }) => ({ folder, sessionFile, pid }));
    void this.#state.update(stateKey, saved);
    this.#changes.fire();
  }
}

function isAlive(pid?: number): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function until(holds: () => boolean): Promise<void> {
  for (const end = Date.now() + patienceMs; !holds() && Date.now() < end;) await delay(25);
}
