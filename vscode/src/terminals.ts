import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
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
import type { Standing } from "./bridge/agents";
import { columnFor } from "./columns";
import { launchKeys, type Launcher } from "./launch";
import { complain } from "./notices";
import { fingerprint, setting } from "./settings";
import { t } from "./texts";
import { until } from "./until";

const stateKey = "terminalSessions";
/** How long a program gets to start before text is pasted into it, or to end before its session is touched. */
const patienceMs = 5000;

interface Saved {
  folder: string;
  sessionFile?: string;
  sessionId?: string;
  pid?: number;
}

export interface Running extends Saved {
  terminal: Terminal;
  /** The settings that it was started with. */
  launchedWith: string;
  status: "starting" | "idle" | "running" | "asking" | "closed";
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
    await until(() => !all.some(({ pid }) => isAlive(pid)), patienceMs); // or each would continue a copy of its session
    for (const saved of all) await this.#resume(saved, true);
  }

  /** A VS Code in a browser goes before it has closed its terminals. */
  end(): void {
    this.#ending = true;
    for (const { pid } of this.all) if (pid && isAlive(pid)) process.kill(pid);
  }

  async open(folder: string, args: string[] = [], quietly = false): Promise<Running> {
    const id = randomUUID();
    const [shellPath, ...flags] = this.#launcher.terminal(folder);
    const terminal = window.createTerminal({
      // It has no name, so that its tab can follow the program's title.
      shellPath,
      shellArgs: [...flags, ...args],
      env: await this.#launcher.env(folder, id),
      cwd: folder,
      iconPath: this.#icon,
      isTransient: true, // one that outlived the window would have the old bridge
      location: { viewColumn: columnFor((input) => input instanceof TabInputTerminal), preserveFocus: quietly },
    });
    const running: Running = { terminal, folder, launchedWith: fingerprint(launchKeys, folder), status: "starting" };
    this.#all.set(id, running);
    this.#changed();
    running.pid = await terminal.processId;
    this.#changed();
    return running;
  }

  /** Takes up how an agent stands, if it is in a terminal. */
  follow({ terminalId, sessionId, sessionFile, status }: Standing): void {
    if (this.#all.has(terminalId)) this.report(terminalId, { sessionId, sessionFile, status });
  }

  report(id: string, news: Partial<Running>): void {
    const running = this.#all.get(id);
    if (!running) throw new Error("there is no such terminal");
    Object.assign(running, news);
    this.#changed();
  }

  /** Returns once the program has let go of its session. VS Code would not end it for as long as it keeps drawing. */
  async close(running: Running): Promise<void> {
    const { terminal, pid } = running;
    for (const [id, other] of this.#all) if (other === running) this.#all.delete(id);
    this.#changed();
    terminal.dispose(); // first, or VS Code would complain of the exit code
    for (const signal of ["SIGTERM", "SIGKILL"]) {
      if (pid && isAlive(pid)) process.kill(pid, signal);
      await until(() => !isAlive(pid), patienceMs);
    }
  }

  async restart(running: Running): Promise<void> {
    if (!this.all.includes(running)) return;
    this.#launcher.program(running.folder); // one that could not start again stays
    await this.close(running);
    await this.#resume(running, true);
  }

  async paste(running: Running, text: string): Promise<void> {
    await until(() => running.status !== "starting", patienceMs);
    running.terminal.sendText(`\x1b[200~${text.replace(/[^\P{Cc}\n\t]/gu, "")}\x1b[201~`, false);
  }

  async #resume(saved: Saved, quietly = false): Promise<void> {
    const running = await this.open(saved.folder, flagsToResume(saved), quietly);
    running.sessionFile ??= saved.sessionFile;
    running.sessionId ??= saved.sessionId;
    this.#changed();
  }

  #changed(): void {
    const saved: Saved[] = this.all.map(({ folder, sessionFile, sessionId, pid }) => ({
      folder,
      sessionFile,
      sessionId,
      pid,
    }));
    void this.#state.update(stateKey, saved);
    this.#changes.fire();
  }
}

/** A session is written with its first message. Until then its id alone finds its draft. */
function flagsToResume({ folder, sessionFile, sessionId }: Saved): string[] {
  if (sessionFile && existsSync(sessionFile)) return ["--session", sessionFile];
  const picksOne = setting("args", folder).some((flag) =>
    /^(-[cr]$|--(continue|resume|session(-id)?)(=|$))/.test(flag),
  );
  return sessionFile && sessionId && !picksOne ? ["--session-id", sessionId] : [];
}

function isAlive(pid?: number): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch {
    return false;
  }
}
