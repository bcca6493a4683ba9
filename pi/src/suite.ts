import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { guest, pi as wire, PiMethods } from "../../web/src/wire/types.gen";
import { Child } from "./child.ts";
import { Commands } from "./commands.ts";
import { ModelProxy } from "./proxy.ts";
import { Mirror } from "./mirror.ts";
import { MoveNotices } from "./notices.ts";
import { complain, deliver, display, keep } from "./orders.ts";
import type { Plugins } from "./plugins.ts";
import type { Screen } from "./screen.ts";
import { Tools } from "./tools.ts";

/** Pi starts without a child that takes longer, and takes it in when it is ready. */
const startPatienceMs = 5000;
/** Pi ends with its input, unless an extension waits for an answer that will never come. */
const quitPatienceMs = 5000;
/** A child that dies this often within a minute is left dead. */
const maxDeaths = 3;
/** Pi's flags that the plugins follow. */
const followedFlags = [
  ...["--approve", "-a", "--no-approve", "-na", "--no-mcp"],
  ...["--no-context-files", "-nc", "--no-skills", "-ns", "--no-prompt-templates", "-np"],
];

/** What outlasts a child and a session. Pi may run this file again. */
const gate = ((globalThis as { archimedesGate?: { begun: boolean; chosen?: wire.Start["chosen"] } }).archimedesGate ??=
  { begun: false });

interface Link {
  child: Child;
  mirror: Mirror;
  proxy: ModelProxy;
  ready: boolean;
}

/** The plugins during one session of Pi's: their child, and what it has registered. */
export class Suite implements Plugins {
  readonly tools: Tools;
  readonly commands: Commands;
  readonly moveNotices = new MoveNotices();
  offer?: guest.Offer;
  screen?: Screen;
  readonly #pi: ExtensionAPI;
  readonly #plugins: Set<string>;
  /** It is gone once Pi has left the session, and must not be used then. */
  #ctx?: ExtensionContext;
  #link?: Link;
  #deaths: number[] = [];

  constructor(pi: ExtensionAPI, plugins: Set<string>) {
    this.#pi = pi;
    this.#plugins = plugins;
    this.tools = new Tools(pi, this);
    this.commands = new Commands(pi, this);
  }

  get ready(): boolean {
    return this.#link?.ready ?? false;
  }

  /** Calls must wait for a guard that is not there: one that has died, is slow to start, or was asked for. */
  get unguarded(): boolean {
    return !this.ready && (this.offer?.guarded ?? (this.#link !== undefined || this.#askedMode() !== ""));
  }

  async start(ctx: ExtensionContext, reason: string): Promise<void> {
    this.#ctx = ctx;
    if (ctx.mode === "tui") this.screen = new (await import("./screen.ts")).Screen(ctx, this);
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      this.#launch(ctx, reason),
      new Promise((resolve) => (timer = setTimeout(resolve, startPatienceMs))),
    ]);
    clearTimeout(timer);
  }

  async stop(leaving: string): Promise<void> {
    const link = this.#link;
    link?.child.tell({ leaving });
    link?.proxy.abortAll();
    this.moveNotices.drop();
    this.screen?.close();
    this.screen = undefined;
    await link?.child.stop(); // its last orders are for this session
    this.#ctx = this.#link = undefined;
  }

  tell(news: wire.News): void {
    this.#link?.child.tell({ ...this.#link.mirror.session(), ...news });
  }

  tellChoices(): void {
    const offered = this.offer?.tools.map(({ name }) => name) ?? [];
    if (this.#link) this.tell(this.#link.mirror.choices(offered, this.tools.foreignShell));
  }

  call<M extends keyof PiMethods>(
    method: M,
    params: PiMethods[M]["params"],
    abort?: AbortSignal,
  ): Promise<PiMethods[M]["result"]> {
    return Promise.resolve().then(() => this.child().call(method, params, abort));
  }

  child(): Child {
    if (!this.#link?.ready) throw new Error("Archimedes is not running");
    const news = this.#link.mirror.session();
    if (news) this.#link.child.tell(news);
    return this.#link.child;
  }

  #askedMode(): string {
    return String(this.#pi.getFlag("permission") ?? "");
  }

  async #launch(ctx: ExtensionContext, reason: string): Promise<void> {
    const { sessionManager, cwd, mode } = ctx;
    const start: wire.Start = {
      plugins: [...this.#plugins],
      header: {
        type: "session",
        version: 3,
        timestamp: "",
        ...sessionManager.getHeader(),
        id: sessionManager.getSessionId(),
        cwd,
      },
      sessionFile: sessionManager.getSessionFile() ?? "",
      reason,
      mode,
      permission: gate.begun ? "" : this.#askedMode(),
      chosen: gate.chosen,
      distrusted: !ctx.isProjectTrusted(),
      flags: process.argv.filter((argument) => followedFlags.includes(argument)),
    };
    const child = new Child(cwd, start, { order: (order) => this.#obey(order), ended: (why) => this.#mourn(why) });
    const link: Link = (this.#link = {
      child,
      mirror: new Mirror(this.#pi, ctx),
      proxy: new ModelProxy(ctx, child),
      ready: false,
    });
    this.tellChoices();
    this.screen?.introduce();
    link.ready = await child.call("begin", {}).then(
      () => true,
      () => false,
    );
    gate.begun ||= link.ready;
    this.screen?.redrawCalls();
  }

  #obey(order: wire.Order): void {
    const [ctx, link] = [this.#ctx, this.#link];
    if (!ctx || !link) return;
    try {
      if (order.offer) this.#accept(order.offer, ctx);
      if (order.keep) keep(this.#pi, order.keep);
      if (order.keep ?? order.catchUp) this.tell({ caughtUp: order.catchUp });
      if (order.move) void this.commands.move(order.move).then((moved) => this.tell({ moved }));
      if (order.deliver) deliver(this.#pi, order.deliver);
      if (order.ui) display(ctx, order.ui, (answer) => link.child.tell({ answer }));
      if (order.ui?.method === "notify") this.moveNotices.note(order.ui);
      if (order.ask) link.proxy.ask(order.ask);
      if (order.abort) link.proxy.abort(order.abort);
      if (order.chosen) gate.chosen = order.chosen;
      if (order.quit) setTimeout(() => process.exit(1), quitPatienceMs).unref();
      if (order.scene) this.commands.offer(order.scene.commands, "screen");
      this.screen?.obey(order);
    } catch (error) {
      complain(ctx, `Archimedes: ${String(error)}`); // thrown from here, it would end Pi
    }
  }

  #accept(offer: guest.Offer, ctx: ExtensionContext): void {
    this.tools.offer(offer, this.offer, ctx);
    this.commands.offer(offer.commands, "engine");
    this.offer = offer;
    this.tellChoices();
  }

  #mourn(why: string): void {
    const ctx = this.#ctx;
    this.#link?.proxy.abortAll();
    this.#link = undefined;
    this.screen?.clear();
    if (!ctx) return;
    this.#deaths = [...this.#deaths.filter((at) => at > Date.now() - 60_000), Date.now()];
    if (!this.offer) {
      const outcome = this.unguarded ? "only tools that read may run" : "its plugins and its permission gate are off";
      complain(ctx, `Archimedes did not start, so ${outcome}: ${why}`);
    } else if (this.#deaths.length >= maxDeaths) {
      complain(ctx, `Archimedes keeps stopping (${why}). What it guards is refused until /reload.`);
    } else {
      complain(ctx, `Archimedes stopped (${why}), and is started again. Its subagents and jobs have ended.`);
      void this.#launch(ctx, "reload");
    }
  }
}
