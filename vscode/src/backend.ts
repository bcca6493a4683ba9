import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { EventEmitter, type OutputChannel } from "vscode";
import type { calls, Methods } from "../../web/src/wire/types.gen";
import { launchKeys, type Launcher } from "./launch";
import { byLine } from "./lines";
import { fingerprint, setting } from "./settings";
import { messageOf, t } from "./texts";

export type Outcome = Omit<calls.Reply, "id">;

/** How long the program gets to save its sessions, once it is told to end. */
const graceMs = 4000;
const maxComplaint = 600;

/** Answers may be passwords, and settings hold keys. */
const holdsNoSecret = (method: string): boolean => /^(chats|sessions)\./.test(method) && method !== "chats.answer";

/** The process that runs a folder's chats. It starts when first called, and ends when its input does. */
export class Backend {
  readonly folder: string;
  /** Why it does not run, until it is started again. */
  failure?: string;
  /** It has opened a chat since it started, which may be working. */
  hasChats = false;
  /** The settings that it was last started with. */
  launchedWith?: string;
  readonly #changes = new EventEmitter<{ unexpected: boolean }>();
  readonly onChange = this.#changes.event;
  readonly #launcher: Launcher;
  readonly #log: OutputChannel;
  readonly #open = new Map<number, { method: string; hear: (outcome: Outcome) => void }>();
  #child?: Promise<ChildProcessWithoutNullStreams | undefined>;
  #lastId = 0;
  #stopping?: Promise<void>;

  constructor(folder: string, launcher: Launcher, log: OutputChannel) {
    this.folder = folder;
    this.#launcher = launcher;
    this.#log = log;
  }

  /** Returns what cancels the call. */
  begin(method: string, params: unknown, hear: (outcome: Outcome) => void): () => void {
    this.start();
    this.hasChats ||= method === "chats.watch";
    const id = ++this.#lastId;
    this.#open.set(id, { method, hear });
    this.#trace("→", id, method, params);
    this.#post({ id, method, params });
    return () => {
      if (this.#open.delete(id)) this.#post({ id });
    };
  }

  call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return new Promise((resolve, reject) => {
      this.begin(method, params, ({ result, error }) => {
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
    });
  }

  start(): void {
    if (this.#child) return;
    this.launchedWith = fingerprint(launchKeys, this.folder);
    this.#child = this.#spawn();
    if (this.failure === undefined) return;
    this.failure = undefined;
    this.#changes.fire({ unexpected: false });
  }

  async stop(): Promise<void> {
    const child = await this.#child;
    if (!child) return;
    const timer = setTimeout(() => child.kill("SIGKILL"), graceMs);
    this.#stopping ??= once(child, "close").then(() => undefined);
    child.stdin.end();
    await this.#stopping.finally(() => clearTimeout(timer));
  }

  async restart(): Promise<void> {
    await this.stop();
    if (this.failure !== undefined) this.start();
  }

  async #spawn(): Promise<ChildProcessWithoutNullStreams | undefined> {
    await Promise.resolve(); // an end must come after `start` has noted the beginning
    try {
      const child = await this.#launcher.spawn(this.folder, this.#launcher.studio(this.folder));
      await once(child, "spawn");
      let complaint = "";
      child.stdout.on("data", byLine(this.#receive.bind(this)));
      child.stderr.on("data", (text: string) => {
        complaint += text.slice(0, maxComplaint - complaint.length);
        this.#log.append(text);
      });
      child.on("close", (code, signal) => {
        const ended = t("Archimedes has stopped ({how}).", {
          how: signal ?? t("exit code {code}", { code: code ?? 0 }),
        });
        this.#end(this.#stopping ? t("Archimedes is restarting.") : `${ended} ${complaint}`.trim());
      });
      return child;
    } catch (error) {
      this.#end(messageOf(error));
      return undefined;
    }
  }

  #end(failure: string): void {
    const [open, unexpected] = [[...this.#open.values()], !this.#stopping];
    this.#open.clear();
    [this.#child, this.#stopping, this.hasChats, this.failure] = [undefined, undefined, false, failure];
    this.#changes.fire({ unexpected });
    for (const { hear } of open) hear({ error: { code: "lost", message: failure } });
  }

  #post(request: calls.Request): void {
    void this.#child?.then((child) => child?.stdin.write(JSON.stringify(request) + "\n"));
  }

  #receive(line: string): void {
    let reply: calls.Reply;
    try {
      reply = { ...(JSON.parse(line) as calls.Reply) };
    } catch {
      this.#log.appendLine(line); // a wrapper script's, perhaps
      return;
    }
    const call = this.#open.get(reply.id);
    if (!call) return;
    if (reply.item === undefined) this.#open.delete(reply.id);
    this.#trace("←", reply.id, call.method, reply.item ?? reply.error ?? reply.result);
    call.hear(reply);
  }

  #trace(arrow: string, id: number, method: string, data: unknown): void {
    if (setting("rpcTrace"))
      this.#log.appendLine(`${arrow} ${id} ${method} ${holdsNoSecret(method) ? JSON.stringify(data) : "…"}`);
  }
}
