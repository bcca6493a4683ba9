// The extensions in one session: Pi's runner, bound to our side of the API.
import type { Extension, ExtensionRunner, SessionManager } from "@earendil-works/pi-coding-agent";
import type { extensions as wire } from "../../../../../web/src/wire/types.gen";
import { bindActions } from "./actions.ts";
import { report } from "./faults.ts";
import { pi } from "./kit.ts";
import { origin, tell, within } from "./link.ts";
import type { Loaded } from "./load.ts";
import { Mirror } from "./mirror.ts";
import { bindNavigation } from "./navigation.ts";
import { Outgoing } from "./outgoing.ts";
import { Providers } from "./providers.ts";
import { Screen } from "./terminal/screen.ts";
import { Tools } from "./tools.ts";
import { createUI } from "./ui.ts";

/** What passes from a session to the next, for a command that has asked for the change. */
export interface Handover {
  latest?: Session;
  setup?: (manager: SessionManager) => Promise<void>;
}

export class Session {
  readonly loaded: Loaded;
  readonly opened: wire.Open;
  readonly handover: Handover;
  readonly runner: ExtensionRunner;
  readonly mirror: Mirror;
  readonly tools: Tools;
  readonly providers: Providers;
  readonly outgoing: Outgoing;
  readonly screen: Screen | undefined;
  closed = false;
  #run = new AbortController();
  #offerChanged = false;

  constructor(loaded: Loaded, opened: wire.Open, handover: Handover = {}) {
    this.loaded = loaded;
    this.opened = opened;
    this.handover = handover;
    handover.latest = this;
    this.mirror = new Mirror(opened);
    const extensions = loaded.extensions.map((extension) => this.#watch(extension));
    const registry = new pi.ModelRegistry(loaded.models);
    this.runner = new pi.ExtensionRunner(extensions, loaded.runtime, opened.cwd, this.mirror.manager, registry);
    Object.defineProperty(this.runner, "cwd", { get: () => origin().cwd ?? opened.cwd });
    this.runner.onError(({ event, error, extensionPath }) => report(event, error, extensionPath));
    this.tools = new Tools(this);
    this.providers = new Providers(this);
    this.outgoing = new Outgoing(this);
    this.screen = opened.mode === "tui" ? new Screen(this) : undefined;
    // Pi calls this after each change, expecting another extension to connect them. Here a plugin does.
    this.runner.reportUnhandledMcpServers = () =>
      tell("servers", Object.fromEntries(loaded.runtime.mcpServers.list().map(({ name, config }) => [name, config])));
    if (loaded.runtime.mcpServers.list().length > 0) this.runner.reportUnhandledMcpServers();
    bindActions(this);
    bindNavigation(this);
    this.runner.setUIContext(opened.attended ? createUI(this) : undefined, opened.mode as "rpc");
    this.changed();
  }

  /** Has Go hear of what the extension registers later, and of each handler that starts. */
  #watch(extension: Extension): Extension {
    const { handlers, commands, shortcuts } = extension;
    for (const map of [handlers, commands, shortcuts] as Map<unknown, unknown>[]) {
      map.set = (key, value) => {
        this.changed();
        return Map.prototype.set.call(map, key, value);
      };
    }
    const name = this.loaded.nameOf(extension.path);
    const get = (event: string): unknown =>
      handlers.get(event)?.map((handler) => {
        return (...args: unknown[]) => within(name, () => handler(...args));
      });
    return Object.create(extension, { handlers: { value: { get } } }) as Extension;
  }

  /** Says that the tools, commands or handlers are others now. */
  changed(): void {
    if (!this.#offerChanged) queueMicrotask(() => this.#offer());
    this.#offerChanged = true;
  }

  #offer(): void {
    this.#offerChanged = false;
    if (this.closed) return;
    const { extensions, nameOf } = this.loaded;
    const commands = this.runner.getRegisteredCommands().map(({ invocationName, description, sourceInfo }) => ({
      name: invocationName,
      description: description ?? "",
      source: "extension",
      sourceInfo,
    }));
    tell("offer", {
      events: [...new Set(extensions.flatMap(({ handlers }) => [...handlers.keys()]))],
      commands: [...commands, ...this.providers.commands()],
      tools: this.tools.offered(nameOf),
      switches: this.tools.switches(),
    } satisfies wire.Offer);
    this.screen?.requestRender();
  }

  /** Ends when the call in hand is cancelled, or else when the run has been stopped. */
  signal(): AbortSignal | undefined {
    const signals = [this.#run.signal, origin().signal].filter((one) => one !== undefined);
    return this.mirror.state.idle ? undefined : AbortSignal.any(signals);
  }

  runStopped(): void {
    this.#run.abort();
    this.#run = new AbortController();
  }

  /** Returns once Go has been sent all that the extensions have asked for. */
  flush(): Promise<void> {
    return this.outgoing.sent();
  }

  async runCommand(name: string, args: string): Promise<void> {
    const command = this.runner.getCommand(name);
    if (!command) return this.providers.login(name);
    await within(this.loaded.nameOf(command.sourceInfo.path), async () => {
      try {
        await command.handler(args, this.runner.createCommandContext());
      } catch (error) {
        report("command", error, command.sourceInfo.path);
      }
    });
  }

  close(): void {
    this.closed = true;
    this.screen?.close();
    this.runner.invalidate();
  }
}
